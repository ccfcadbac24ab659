/* How the ranks of a job divide the devices that they see. */
#include "device/cpu_machine.h"
#include "device/devices.h"

#include <sched.h>
#include <string.h>

/* What a rank tells the others. */
typedef struct {
    hs_host host;
    hs_short_text first_gpu;
    cpu_set_t cpus;
    int workers, architecture; /* 0 for the CPU */
} claim;

static void gather_claims(const hs_devices *devices, const hs_ranks *ranks, claim *claims) {
    claim *own = &claims[ranks->own];
    *own = (claim){.host = hs_host_name(), .workers = devices->count};
    if (devices->machine.gpu) {
        own->architecture = devices->machine.architecture;
        own->first_gpu = hs_devices_address(devices, 0);
    } else {
        sched_getaffinity(0, sizeof own->cpus, &own->cpus);
    }
    hs_ranks_gather(ranks, claims, sizeof *claims);
}

static hs_status check_alike(const hs_devices *devices, const claim *own, const claim *first, bool counted,
                             hs_error *error) {
    if (!own->architecture && first->architecture)
        return hs_fail(error, HS_BAD_INPUT, "it has no GPU (%s), but rank 0 has",
                       *devices->no_gpu.message ? devices->no_gpu.message : "by --devices");
    if (own->architecture != first->architecture)
        return hs_fail(error, HS_BAD_INPUT, "its GPU (%s) is of another kind than the device of rank 0",
                       devices->model);
    if (counted && own->workers != first->workers)
        return hs_fail(error, HS_BAD_INPUT, "it has %d worker%s and rank 0 has %d, but all need as many",
                       own->workers, hs_plural(own->workers), first->workers);
    return HS_OK;
}

hs_status hs_devices_share(const char *list, const hs_grid *grid, hs_ranks *ranks, hs_arena *arena,
                           hs_devices *devices, hs_error *error) {
    HS_TOGETHER(ranks, error, hs_devices_choose(list, grid, HS_DEVICES_PRESENT, devices, error));
    if (ranks->count == 1)
        return HS_OK;
    claim *claims = HS_NEW(arena, claim, ranks->count);
    const claim *own = &claims[ranks->own];
    gather_claims(devices, ranks, claims);
    hs_stake stake = {.ranks = ranks->count};
    int housemates = 0;
    for (const claim *other = claims; other < claims + ranks->count; other++) {
        const bool near = strcmp(other->host.chars, own->host.chars) == 0;
        const bool shares = near && strcmp(other->first_gpu.chars, own->first_gpu.chars) == 0 &&
                            CPU_EQUAL(&other->cpus, &own->cpus);
        housemates += near;
        stake.sharers += shares;
        stake.place += shares && other < own;
    }
    HS_TOGETHER(ranks, error, check_alike(devices, own, claims, list && strcmp(list, "cpu") != 0, error));
    HS_TOGETHER(ranks, error, hs_devices_choose_stake(list, grid, HS_DEVICES_PRESENT, stake, devices, error));
    gather_claims(devices, ranks, claims);
    for (int rank = 0; rank < ranks->count; rank++)
        devices->count = (int)hs_min(devices->count, claims[rank].workers);
    devices->housemates = housemates;
    if (!devices->machine.gpu)
        devices->machine = hs_cpu_machine(devices->count * housemates);
    hs_ranks_broadcast(ranks, &devices->machine, sizeof devices->machine);
    if (devices->count * ranks->count > HS_MOST_WORKERS)
        hs_error_set(error, HS_BAD_INPUT, "%d ranks of %d workers are past the limit of %d workers",
                     ranks->count, devices->count, HS_MOST_WORKERS);
    HS_TOGETHER(ranks, error, check_alike(devices, own, claims, false, error));
    return HS_OK;
}
