#include "device/cores.h"

#include <hwloc.h>
#include <omp.h>
#include <string.h>

typedef struct {
    hwloc_topology_t topology;
    hwloc_bitmap_t allowed; /* to the thread that made this */
    hwloc_bitmap_t *sets;   /* by worker; null for one that is left where it is */
    int count;
} hs_cores;

static hwloc_const_bitmap_t near_gpu(const hs_cores *cores, const hs_devices *devices, int worker) {
    hwloc_obj_t card =
        hwloc_get_pcidev_by_busidstring(cores->topology, hs_devices_address(devices, worker).chars);
    return card ? hwloc_get_non_io_ancestor_obj(cores->topology, card)->cpuset : cores->allowed;
}

static int count_cores(const hs_cores *cores, hwloc_const_bitmap_t set) {
    int count = 0;
    for (hwloc_obj_t core = nullptr;
         (core = hwloc_get_next_obj_covering_cpuset_by_type(cores->topology, set, HWLOC_OBJ_CORE, core));)
        count++;
    return count;
}

/* Neighbouring slabs share a node. Workers that leave cores free would all crowd onto the same nodes as those
 * of other runs. */
static hwloc_const_bitmap_t node_of_slab(const hs_cores *cores, int worker) {
    const int available = count_cores(cores, cores->allowed);
    hwloc_obj_t core = nullptr;
    for (int i = 0; cores->count >= available && i <= worker * available / cores->count; i++)
        core =
            hwloc_get_next_obj_covering_cpuset_by_type(cores->topology, cores->allowed, HWLOC_OBJ_CORE, core);
    while (core && !core->memory_arity)
        core = core->parent;
    return core ? core->cpuset : cores->allowed;
}

/* Threads spin at barriers, so those of GPUs need a core each. */
static bool has_room(const hs_cores *cores, hwloc_const_bitmap_t set, bool gpu) {
    int sharers = 0;
    for (int w = 0; gpu && w < cores->count; w++)
        sharers += hwloc_bitmap_intersects(cores->sets[w], set);
    return count_cores(cores, set) >= hs_max(2, sharers);
}

static hs_cores choose(const hs_devices *devices, hs_arena *arena) {
    const bool gpu = devices->machine.gpu;
    hs_cores cores = {.sets = HS_NEW(arena, hwloc_bitmap_t, devices->count), .count = devices->count};
    bool *kept = HS_NEW(arena, bool, devices->count);
    /* OMP_PLACES and OMP_PROC_BIND are the user's own choice. */
    if (omp_get_proc_bind() != omp_proc_bind_false || hwloc_topology_init(&cores.topology) != 0)
        return cores;
    /* Linux itself tells where a GPU is. This plug-in would only add names, and leaks them. */
    hwloc_topology_set_components(cores.topology, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "pci");
    if (gpu)
        hwloc_topology_set_type_filter(cores.topology, HWLOC_OBJ_PCI_DEVICE,
                                       HWLOC_TYPE_FILTER_KEEP_IMPORTANT);
    if (hwloc_topology_load(cores.topology) != 0 || !(cores.allowed = hwloc_bitmap_alloc()) ||
        hwloc_get_cpubind(cores.topology, cores.allowed, HWLOC_CPUBIND_THREAD) != 0)
        return cores;
    bool whole = true;
    for (int w = 0; w < cores.count && whole; w++)
        whole = (cores.sets[w] = hwloc_bitmap_alloc()) &&
                hwloc_bitmap_and(cores.sets[w], cores.allowed,
                                 gpu ? near_gpu(&cores, devices, w) : node_of_slab(&cores, w)) == 0;
    for (int w = 0; w < cores.count && whole; w++)
        kept[w] = !hwloc_bitmap_isequal(cores.sets[w], cores.allowed) && has_room(&cores, cores.sets[w], gpu);
    for (int w = 0; w < cores.count; w++)
        if (!kept[w]) {
            hwloc_bitmap_free(cores.sets[w]);
            cores.sets[w] = nullptr;
        }
    return cores;
}

static void forget(hs_cores *cores) {
    for (int w = 0; w < cores->count; w++)
        hwloc_bitmap_free(cores->sets[w]);
    hwloc_bitmap_free(cores->allowed);
    if (cores->topology)
        hwloc_topology_destroy(cores->topology);
}

/* The thread moves first, so that the memory that it touches is near too. One that cannot be moved is only
 * slower. */
static void work_in_place(const hs_cores *cores, void (*work)(void *user, int seat), void *user,
                          hs_cpu_list *cpus) {
    const int seat = omp_get_thread_num();
    const bool placed = cpus && cores->sets[seat];
    if (placed) {
        hwloc_set_cpubind(cores->topology, cores->sets[seat], HWLOC_CPUBIND_THREAD);
        hwloc_bitmap_list_snprintf(cpus[seat].chars, sizeof cpus[seat].chars, cores->sets[seat]);
    }
    work(user, seat);
    if (placed)
        hwloc_set_cpubind(cores->topology, cores->allowed, HWLOC_CPUBIND_THREAD);
}

static hs_status work_together(const hs_cores *cores, int count, hs_ranks *ranks,
                               void (*work)(void *user, int seat), void *user, hs_cpu_list *cpus,
                               hs_error *error) {
    const int dynamic = omp_get_dynamic();
    hs_status status = HS_OK;
    omp_set_dynamic(0);
#pragma omp parallel num_threads(count)
    {
#pragma omp masked
        {
            if (omp_get_num_threads() != count)
                hs_error_set(error, HS_BAD_INPUT,
                             "%d workers need a thread each, but OpenMP gives only %d; see OMP_THREAD_LIMIT",
                             count, omp_get_num_threads());
            status = hs_ranks_agree(ranks, error);
        }
#pragma omp barrier
        if (status == HS_OK)
            work_in_place(cores, work, user, cpus);
    }
    omp_set_dynamic(dynamic);
    return status;
}

/* A lone worker needs no region, and without one it can call on OpenMP's pool of threads. */
hs_status hs_cores_run(const hs_devices *devices, hs_ranks *ranks, void (*work)(void *user, int seat),
                       void *user, hs_cpu_list *cpus, hs_arena *arena, hs_error *error) {
    hs_cores cores = cpus ? choose(devices, arena) : (hs_cores){};
    const bool lone = devices->count == 1 && !omp_get_level();
    const hs_status status = lone ? hs_ranks_agree(ranks, error)
                                  : work_together(&cores, devices->count, ranks, work, user, cpus, error);
    if (lone && status == HS_OK)
        work_in_place(&cores, work, user, cpus);
    forget(&cores);
    return status;
}

const char *hs_cores_model(hs_arena *arena) {
    hwloc_topology_t topology = nullptr;
    const bool loaded = hwloc_topology_init(&topology) == 0 && hwloc_topology_load(topology) == 0;
    hwloc_obj_t package = loaded ? hwloc_get_obj_by_type(topology, HWLOC_OBJ_PACKAGE, 0) : nullptr;
    const char *name = package ? hwloc_obj_get_info_by_name(package, "CPUModel") : nullptr;
    size_t length = name ? strlen(name) : 0;
    while (length && name[length - 1] == ' ')
        length--;
    const char *model = length ? hs_arena_string(arena, name, length) : "unknown CPU";
    if (topology)
        hwloc_topology_destroy(topology);
    return model;
}
