#include "base/errand.h"

#include <omp.h>
#include <sched.h>

/* A thread starts on the CPUs of its maker, which OMP_PROC_BIND may have kept to one. */
static void spread_over_places() {
    cpu_set_t all;
    int cpus[CPU_SETSIZE];
    CPU_ZERO(&all);
    for (int place = 0; place < omp_get_num_places(); place++) {
        const int count = omp_get_place_num_procs(place);
        if (count > CPU_SETSIZE)
            return;
        omp_get_place_proc_ids(place, cpus);
        for (int i = 0; i < count; i++)
            CPU_SET(cpus[i], &all);
    }
    if (CPU_COUNT(&all))
        sched_setaffinity(0, sizeof all, &all);
}

static void *run(void *user) {
    hs_errand *errand = user;
    spread_over_places();
    errand->work(errand->user);
    atomic_store(&errand->busy, false);
    return nullptr;
}

void hs_errand_start(hs_errand *errand, void (*work)(void *user), void *user) {
    hs_errand_wait(errand);
    errand->work = work;
    errand->user = user;
    atomic_store(&errand->busy, true);
    errand->started = pthread_create(&errand->thread, nullptr, run, errand) == 0;
    if (!errand->started) {
        work(user);
        atomic_store(&errand->busy, false);
    }
}

void hs_errand_wait(hs_errand *errand) {
    if (errand->started)
        pthread_join(errand->thread, nullptr);
    errand->started = false;
}
