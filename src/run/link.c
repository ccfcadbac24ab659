/* Times copies between a device and the host. */
#include "run/run.h"

#include <omp.h>

enum { LARGE_BYTES = 16 << 20, TRIES = 8 };

static double round_trip(const hs_backend *backend, hs_device *device, hs_address inside, hs_address host,
                         size_t bytes) {
    double least = INFINITY;
    for (int i = 0; i < TRIES; i++) {
        const double start = omp_get_wtime();
        backend->precede(device, HS_LANE_COMPUTE);
        backend->copy(device, (hs_copy){.to = host, .from = inside, .bytes = bytes});
        backend->wait(device, HS_LANE_COPY);
        backend->copy(device, (hs_copy){.to = inside, .from = host, .bytes = bytes, .arrives = true});
        backend->precede(device, HS_LANE_ARRIVALS);
        backend->wait(device, HS_LANE_COMPUTE);
        least = fmin(least, omp_get_wtime() - start);
    }
    return least;
}

static double both_ways(const hs_backend *backend, hs_device *device, hs_address inside, hs_address host,
                        size_t bytes) {
    double least = INFINITY;
    for (int i = 0; i < TRIES; i++) {
        const double start = omp_get_wtime();
        backend->copy(device, (hs_copy){.to = host, .from = inside, .bytes = bytes});
        backend->copy(device,
                      (hs_copy){.to = inside + bytes, .from = host + bytes, .bytes = bytes, .arrives = true});
        backend->wait(device, HS_LANE_COPY);
        backend->wait(device, HS_LANE_ARRIVALS);
        least = fmin(least, omp_get_wtime() - start);
    }
    return least;
}

hs_status hs_job_measure_link(const hs_job *job, hs_link *link, hs_error *error) {
    const hs_backend *backend = job->devices->backend;
    hs_timeline untraced = {};
    hs_device *device = backend->open(&(hs_device_config){
        .plan = job->plan, .devices = job->devices, .error = error, .timeline = &untraced});
    if (!device)
        return hs_fail(error, HS_MACHINE_FAILED, "out of memory");
    const hs_address inside = backend->allocate(device, 2 * LARGE_BYTES),
                     host = (uintptr_t)backend->allocate_host(device, 2 * LARGE_BYTES);
    link->latency = round_trip(backend, device, inside, host, 1);
    link->bandwidth = 2.0 * LARGE_BYTES / round_trip(backend, device, inside, host, LARGE_BYTES);
    link->duplex = 2.0 * LARGE_BYTES / both_ways(backend, device, inside, host, LARGE_BYTES);
    backend->leave(device);
    backend->close(device);
    return error->status;
}
