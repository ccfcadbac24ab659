#include "device/stock.h"

#include <stdlib.h>

static void release_spares(hs_stock *stock) {
    for (hs_lot **link = &stock->lots; *link;) {
        hs_lot *lot = *link;
        if (lot->taken) {
            link = &lot->next;
            continue;
        }
        *link = lot->next;
        if (lot->address)
            stock->release(stock->device, lot);
        free(lot);
    }
}

hs_lot *hs_stock_take(hs_stock *stock, size_t bytes, bool host, hs_error *error) {
    if (error->status != HS_OK)
        return nullptr;
    hs_lot *lot = stock->lots;
    while (lot && (lot->taken || lot->bytes != bytes || lot->host != host))
        lot = lot->next;
    if (!lot) {
        release_spares(stock);
        if (!(lot = malloc(sizeof *lot))) {
            hs_error_set(error, HS_MACHINE_FAILED, "out of memory");
            return nullptr;
        }
        *lot = (hs_lot){.next = stock->lots, .bytes = bytes, .host = host};
        stock->lots = lot;
    }
    lot->taken = true;
    return lot;
}

void hs_stock_take_back(const hs_stock *stock) {
    for (hs_lot *lot = stock->lots; lot; lot = lot->next)
        lot->taken = false;
}

double hs_stock_spare_bytes(const hs_stock *stock) {
    double bytes = 0;
    for (const hs_lot *lot = stock->lots; lot; lot = lot->next)
        bytes += lot->taken || lot->host ? 0 : (double)lot->bytes;
    return bytes;
}

void hs_stock_free(hs_stock *stock) {
    hs_stock_take_back(stock);
    release_spares(stock);
}
