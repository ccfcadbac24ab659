/* The memory of a device, which a later job takes again where it asks for the same sizes. */
#ifndef HS_DEVICE_STOCK_H
#define HS_DEVICE_STOCK_H

#include "device/backend.h"

typedef struct hs_lot {
    struct hs_lot *next;
    hs_address address; /* 0 until the device has given it one */
    size_t bytes;
    bool host, taken;
} hs_lot;

typedef struct {
    hs_lot *lots;
    hs_device *device;
    void (*release)(hs_device *device, const hs_lot *lot);
} hs_stock;

/* A spare lot of that kind or, once all the spares have been released, a new one. Null after a failure. */
hs_lot *hs_stock_take(hs_stock *stock, size_t bytes, bool host, hs_error *error);

/* Makes every lot spare. */
void hs_stock_take_back(const hs_stock *stock);

/* Of the spare lots that are not on the host. */
double hs_stock_spare_bytes(const hs_stock *stock);

void hs_stock_free(hs_stock *stock);

#endif
