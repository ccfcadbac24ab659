#include "device/cuda_lanes.h"

#include <omp.h>

#define CALL(...) HS_CUDA(all->cuda, all->error, __VA_ARGS__)

/* CUDA gives times as floats, so they are good to a microsecond only for a few seconds from the anchor. */
static void drop_anchor(hs_cuda_lanes *all, const hs_cuda_lane *idle) {
    if (!hs_timeline_is_open(all->timeline))
        return;
    CALL(cuEventRecord, all->anchor, idle->stream);
    CALL(cuEventSynchronize, all->anchor);
    all->anchored_at = omp_get_wtime();
}

void hs_lanes_open(hs_cuda_lanes *all) {
    for (hs_cuda_lane *lane = all->each; lane < all->each + HS_LANES; lane++) {
        CALL(cuStreamCreate, &lane->stream, HS_CU_STREAM_NON_BLOCKING);
        CALL(cuEventCreate, &lane->reached, HS_CU_EVENT_DISABLE_TIMING);
        for (struct hs_lane_span *span = lane->spans; span < lane->spans + HS_SPANS; span++) {
            CALL(cuEventCreate, &span->start, 0);
            CALL(cuEventCreate, &span->end, 0);
        }
    }
    CALL(cuEventCreate, &all->anchor, 0);
    drop_anchor(all, all->each);
}

void hs_lanes_close(hs_cuda_lanes *all) {
    for (hs_cuda_lane *lane = all->each; lane < all->each + HS_LANES; lane++)
        HS_CUDA_ALWAYS(all->cuda, cuStreamSynchronize, lane->stream);
    for (hs_cuda_lane *lane = all->each; lane < all->each + HS_LANES; lane++) {
        HS_CUDA_ALWAYS(all->cuda, cuStreamDestroy_v2, lane->stream);
        HS_CUDA_ALWAYS(all->cuda, cuEventDestroy_v2, lane->reached);
        for (struct hs_lane_span *span = lane->spans; span < lane->spans + HS_SPANS; span++) {
            HS_CUDA_ALWAYS(all->cuda, cuEventDestroy_v2, span->start);
            HS_CUDA_ALWAYS(all->cuda, cuEventDestroy_v2, span->end);
        }
    }
    HS_CUDA_ALWAYS(all->cuda, cuEventDestroy_v2, all->anchor);
}

static double seconds_between(hs_cuda_lanes *all, hs_cu_event start, hs_cu_event end) {
    float milliseconds = 0;
    CALL(cuEventElapsedTime, &milliseconds, start, end);
    return 1e-3 * milliseconds;
}

static void count_span(hs_cuda_lanes *all, hs_lane which) {
    hs_cuda_lane *lane = &all->each[which];
    const struct hs_lane_span *span = &lane->spans[lane->counted++ % HS_SPANS];
    CALL(cuEventSynchronize, span->end);
    const double seconds = seconds_between(all, span->start, span->end);
    lane->seconds += seconds;
    if (hs_timeline_is_open(all->timeline)) {
        const double start = all->anchored_at + seconds_between(all, all->anchor, span->start);
        hs_timeline_add(all->timeline, span->cause, hs_lane_track(which), start, start + seconds);
    }
}

static void end_span(hs_cuda_lanes *all, hs_cuda_lane *lane) {
    if (lane->ended < lane->begun) {
        CALL(cuEventRecord, lane->spans[lane->ended % HS_SPANS].end, lane->stream);
        lane->ended++;
    }
}

/* An event keeps the kernels on either side of it from overlapping, so a span runs on where no trace needs it
 * to end. */
hs_cu_stream hs_lanes_begin_work(hs_cuda_lanes *all, hs_lane which) {
    hs_cuda_lane *lane = &all->each[which];
    const hs_event cause = all->timeline->present;
    if (hs_timeline_is_open(all->timeline) && lane->spans[lane->ended % HS_SPANS].cause.start != cause.start)
        end_span(all, lane);
    if (lane->begun == lane->ended && !all->untimed) {
        if (lane->begun - lane->counted == HS_SPANS)
            count_span(all, which);
        struct hs_lane_span *span = &lane->spans[lane->begun++ % HS_SPANS];
        span->cause = cause;
        CALL(cuEventRecord, span->start, lane->stream);
    }
    return lane->stream;
}

/* Before anything waits, so that waiting is not counted as work. */
static void end_work(hs_cuda_lanes *all) {
    for (hs_cuda_lane *lane = all->each; lane < all->each + HS_LANES; lane++)
        end_span(all, lane);
}

void hs_lanes_precede(hs_cuda_lanes *all, hs_lane which) {
    const hs_cuda_lane *lane = &all->each[which],
                       *other = &all->each[which == HS_LANE_COMPUTE ? HS_LANE_COPY : HS_LANE_COMPUTE];
    end_work(all);
    CALL(cuEventRecord, lane->reached, lane->stream);
    CALL(cuStreamWaitEvent, other->stream, lane->reached, 0);
}

void hs_lanes_wait(hs_cuda_lanes *all, hs_lane which) {
    end_work(all);
    hs_cuda_check(all->cuda, HS_CUDA_ALWAYS(all->cuda, cuStreamSynchronize, all->each[which].stream),
                  "cuStreamSynchronize", all->error);
}

double hs_lanes_busy_seconds(hs_cuda_lanes *all, hs_lane which) {
    hs_cuda_lane *lane = &all->each[which];
    hs_lanes_wait(all, which);
    while (lane->counted < lane->ended)
        count_span(all, which);
    drop_anchor(all, lane);
    return lane->seconds;
}
