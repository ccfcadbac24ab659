/* A GPU's lanes: a stream for each, and when it was busy. Their context must be the thread's current one. */
#ifndef HS_DEVICE_CUDA_LANES_H
#define HS_DEVICE_CUDA_LANES_H

#include "device/backend.h"
#include "device/cuda_api.h"

enum { HS_SPANS = 64 };

/* A lane's busy time is the sum of spans between pairs of events, which are used again in turn. */
typedef struct {
    hs_cu_stream stream;
    hs_cu_event reached; /* for the other lane to wait on */
    struct hs_lane_span {
        hs_cu_event start, end;
        hs_event cause;
    } spans[HS_SPANS];
    int64_t begun, ended, counted;
    double seconds;
} hs_cuda_lane;

typedef struct {
    const hs_cuda *cuda;
    hs_error *error;
    hs_timeline *timeline;
    bool untimed; /* there are no spans */
    hs_cuda_lane each[HS_LANES];
    hs_cu_event anchor; /* which the GPU passed at a known wall time */
    double anchored_at;
} hs_cuda_lanes;

/* Needs the first three members. */
void hs_lanes_open(hs_cuda_lanes *all);
void hs_lanes_close(hs_cuda_lanes *all);

/* The stream of a lane that is about to be given work. */
hs_cu_stream hs_lanes_begin_work(hs_cuda_lanes *all, hs_lane which);

/* As in hs_backend. */
void hs_lanes_precede(hs_cuda_lanes *all, hs_lane which);
void hs_lanes_wait(hs_cuda_lanes *all, hs_lane which);
double hs_lanes_busy_seconds(hs_cuda_lanes *all, hs_lane which);

#endif
