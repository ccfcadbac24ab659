/* A thread for each worker, on the cores near its GPU, or of one memory node.
 *
 * A thread is never pinned to a single core, only kept to a part of the machine. Runs that share a node then
 * need not know of each other, since the system spreads their threads over that part. */
#ifndef HS_DEVICE_CORES_H
#define HS_DEVICE_CORES_H

#include "device/devices.h"

/* Calls `work` for each of the devices, in one parallel region if there are several; or for none, on any
 * rank, where one rank cannot have its threads. `cpus` gets where each was kept. Where it is null, or hwloc
 * cannot tell, every thread is left alone. */
hs_status hs_cores_run(const hs_devices *devices, hs_ranks *ranks, void (*work)(void *user, int seat),
                       void *user, hs_cpu_list *cpus, hs_arena *arena, hs_error *error);

/* The processor's name. */
const char *hs_cores_model(hs_arena *arena);

#endif
