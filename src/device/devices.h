/* Which GPUs or cores a run uses. */
#ifndef HS_DEVICE_DEVICES_H
#define HS_DEVICE_DEVICES_H

#include "base/ranks.h"
#include "base/text.h"
#include "device/backend.h"
#include "device/cuda_api.h"

typedef struct hs_devices {
    const hs_backend *backend;
    hs_machine machine;
    int count;
    int housemates;                /* the teams like this one that use the host's memory, itself too */
    int ordinals[HS_MOST_WORKERS]; /* each worker's GPU */
    double memory_bytes;           /* of the largest GPU, or of the host */
    char model[256];               /* of the GPUs */
    hs_cuda cuda;
    hs_nvrtc nvrtc;
    hs_nvtx nvtx;
    const char *held_back; /* the variable that kept a default from taking more GPUs, or null */
    bool context_each;     /* even for workers that share a GPU */
    hs_error no_gpu;       /* why a GPU was not used, or why its properties are assumed */
} hs_devices;

typedef enum {
    HS_DEVICES_PRESENT,
    HS_DEVICES_OR_ASSUMED, /* a GPU that is named but missing is taken to be an H100 */
    HS_DEVICES_ANY_GPU,    /* the same, and the default is a GPU */
} hs_presence;

/* One of `sharers` ranks that see the same devices, in a job of `ranks`. */
typedef struct {
    int place, sharers, ranks;
} hs_stake;

/* `list` is as for --devices, or null for as many of the best devices as the grid can feed. The grid
 * may be null. */
hs_status hs_devices_choose(const char *list, const hs_grid *grid, hs_presence presence, hs_devices *devices,
                            hs_error *error);
hs_status hs_devices_choose_stake(const char *list, const hs_grid *grid, hs_presence presence, hs_stake stake,
                                  hs_devices *devices, hs_error *error);

/* sharing.c. The same for one of several ranks. By default, those that see the same devices divide them. All
 * get as many workers, and the first one's machine to plan for. */
hs_status hs_devices_share(const char *list, const hs_grid *grid, hs_ranks *ranks, hs_arena *arena,
                           hs_devices *devices, hs_error *error);

/* Of a worker's GPU, on the PCI bus. */
hs_short_text hs_devices_address(const hs_devices *devices, int worker);

/* "2 workers on GPU 0, 1 (MODEL)" */
void hs_devices_describe(const hs_devices *devices, hs_text *text);

/* A line for each GPU, and one for the cores. */
void hs_devices_list(hs_text *text);

#endif
