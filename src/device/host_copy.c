#include "device/host_copy.h"

#include "base/host.h"

#include <stdlib.h>
#include <sys/mman.h>

/* The driver holds up launches while it pins. It is quick with pages that have been touched, and is given a
 * slice at a time. */
enum { SLICE_BYTES = 256 << 20, PAGE_BYTES = 4096, ALIGNMENT = 256 };

size_t hs_copy_place(size_t *end, size_t bytes) {
    const size_t place =
        *end % SLICE_BYTES + bytes > SLICE_BYTES ? (size_t)hs_round_up((int64_t)*end, SLICE_BYTES) : *end;
    *end = (size_t)hs_round_up((int64_t)(place + bytes), ALIGNMENT);
    return place;
}

bool hs_copy_make(hs_host_copy *copy, size_t bytes, size_t others, const hs_devices *devices,
                  const hs_device *device) {
    const char *limit = getenv("HALOSTEP_COPY_MIB");
    const double room =
        limit ? strtod(limit, nullptr) * (1 << 20) : hs_host_memory_now().available / 2 / devices->housemates;
    bytes += !bytes; /* a slice may miss all of a team's part */
    void *memory = (double)(bytes + others) <= room
                       ? mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)
                       : MAP_FAILED;
    if (memory == MAP_FAILED)
        return false;
    madvise(memory, bytes, MADV_HUGEPAGE);
    *copy = (hs_host_copy){.memory = memory, .bytes = bytes, .backend = devices->backend, .device = device};
    return true;
}

void hs_copy_pin(hs_host_copy *copy) {
    for (; copy->pinned < copy->bytes && !atomic_load(&copy->unwanted); copy->pinned += SLICE_BYTES) {
        const size_t bytes = (size_t)hs_min(SLICE_BYTES, (int64_t)(copy->bytes - copy->pinned));
        for (size_t page = 0; page < bytes; page += PAGE_BYTES)
            copy->memory[copy->pinned + page] = 0;
        copy->backend->pin(copy->device, copy->memory + copy->pinned, bytes);
    }
}

void hs_copy_free(const hs_host_copy *copy) {
    for (size_t at = 0; at < copy->pinned; at += SLICE_BYTES)
        copy->backend->pin(copy->device, copy->memory + at, 0);
    if (copy->memory)
        munmap(copy->memory, copy->bytes);
}
