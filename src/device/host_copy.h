/* A large block of the host's memory, for devices to copy to. Start from all zero. */
#ifndef HS_DEVICE_HOST_COPY_H
#define HS_DEVICE_HOST_COPY_H

#include "device/devices.h"

typedef struct {
    char *memory; /* or null */
    size_t bytes, pinned;
    const hs_backend *backend;
    const hs_device *device;
    atomic_bool unwanted; /* which ends the pinning */
} hs_host_copy;

/* The place of a piece that is to start no sooner than `end`, which moves past it. */
size_t hs_copy_place(size_t *end, size_t bytes);

/* False where the host cannot spare so much, beside `others` that may not have been touched yet. */
bool hs_copy_make(hs_host_copy *copy, size_t bytes, size_t others, const hs_devices *devices,
                  const hs_device *device);

/* This takes a while, but any thread may do it, and the device can work meanwhile. */
void hs_copy_pin(hs_host_copy *copy);

/* Before the device is closed. */
void hs_copy_free(const hs_host_copy *copy);

#endif
