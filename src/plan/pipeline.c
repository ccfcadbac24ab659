/* The timing of a pass whose tiles march along the last axis, each task trailing those that it reads. */
#include "plan/planner.h"

#include <limits.h>

const hs_read *hs_pipeline_next_read(const hs_pass *pass, const hs_pipeline *pipeline, int task, int *r) {
    const hs_task *own = &pass->tasks[task];
    while (own->sources && ++*r < own->stage->read_count)
        if (hs_read_matters(pass, pipeline, task, *r))
            return &own->stage->reads[*r];
    return nullptr;
}

static void find_idle(const hs_pass *pass, hs_pipeline *pipeline) {
    for (int t = 0; t < pass->task_count; t++)
        pipeline->timings[t].idle =
            !hs_pass_gives(pass, t) || hs_task_vanishes(&pass->tasks[t], pipeline->walls);
    for (int t = pass->task_count - 1; t >= 0; t--) {
        const hs_task *task = &pass->tasks[t];
        for (int r = 0; task->sources && !pipeline->timings[t].idle && r < task->stage->read_count; r++)
            if (hs_variant_needs(task->stage->reads[r].variants, pipeline->walls))
                pipeline->timings[task->sources[r]].idle =
                    hs_task_vanishes(&pass->tasks[task->sources[r]], pipeline->walls);
    }
}

static int lead(const hs_read *read, bool threads) {
    return read->offset[2] + (threads && read->offset[1] != 0);
}

/* A case at a wall reads from that wall's points only, so it need not widen the halo of a tile. */
static hs_reach reach_through(const hs_grid *grid, hs_box stored, hs_reach reach, const hs_read *read) {
    HS_EACH_AXIS(axis) {
        if (hs_grid_walled(grid, axis)) {
            reach.lo[axis] = (int)hs_min(reach.lo[axis], stored.hi[axis] - 1 - read->used.lo[axis]);
            reach.hi[axis] = (int)hs_min(reach.hi[axis], read->used.hi[axis] - 1 - stored.lo[axis]);
        }
        reach.lo[axis] -= read->offset[axis];
        reach.hi[axis] += read->offset[axis];
    }
    return reach;
}

/* Stored tasks come as early as they can, and all others as late, which gives the shortest windows. */
static void set_lags(const hs_pass *pass, hs_pipeline *pipeline, bool threads, int prefetch,
                     hs_arena *arena) {
    hs_timing *timings = pipeline->timings;
    int *latest = HS_NEW(arena, int, pass->task_count);
    for (int t = 0; t < pass->task_count; t++) {
        const hs_task *task = &pass->tasks[t];
        const hs_read *read = nullptr;
        latest[t] = INT_MAX;
        for (int r = -1; (read = hs_pipeline_next_read(pass, pipeline, t, &r));)
            if (pass->tasks[task->sources[r]].sources)
                timings[t].lag =
                    (int)hs_max(timings[t].lag, timings[task->sources[r]].lag + lead(read, threads));
    }
    for (int t = pass->task_count - 1; t >= 0; t--) {
        const hs_task *task = &pass->tasks[t];
        const hs_read *read = nullptr;
        if (latest[t] != INT_MAX && !hs_pass_gives(pass, t))
            timings[t].lag = latest[t];
        for (int r = -1; task->sources && (read = hs_pipeline_next_read(pass, pipeline, t, &r));) {
            const int source = task->sources[r];
            const int needed = timings[t].lag - (pass->tasks[source].sources ? lead(read, threads)
                                                                             : read->offset[2] + prefetch);
            latest[source] = (int)hs_min(latest[source], needed);
        }
    }
}

/* `across` is the number of planes up to the oldest that is read across x or y. */
static void set_ring(const hs_shape *shape, const hs_task *task, int across, hs_timing *timing) {
    if (task->sources || !hs_box_empty(task->stage->hole) || shape->rings <= HS_RINGS_NONE ||
        (shape->rings == HS_RINGS_ACROSS && !across && !task->lasting))
        return;
    const int keep = task->lasting ? HS_KEEP_NEVER : shape->keep;
    timing->ring = keep == HS_KEEP_NEVER ? timing->window : (int)hs_max(across, shape->prefetch + 1);
    timing->kept = keep == HS_KEEP_FIRST ? shape->prefetch : timing->ring - 1;
    timing->kept += timing->kept == timing->window - 1; /* nothing would be kept for later */
}

hs_pipeline hs_pipeline_make(const hs_grid *grid, const hs_pass *pass, hs_walls walls, bool threads,
                             int prefetch, hs_arena *arena) {
    hs_timing *timings = HS_NEW(arena, hs_timing, pass->task_count);
    hs_pipeline pipeline = {.walls = walls, .timings = timings, .unroll = 1};
    int *across = HS_NEW(arena, int, pass->task_count);
    find_idle(pass, &pipeline);
    set_lags(pass, &pipeline, threads && pass->shape.eager != HS_YES, prefetch, arena);
    for (int t = pass->task_count - 1, start = INT_MAX; t >= 0; t--) {
        const hs_task *task = &pass->tasks[t];
        hs_timing *own = &timings[t];
        const hs_read *read = nullptr;
        if (own->idle)
            continue;
        own->window = (int)hs_max(own->window, 1);
        for (int r = -1; (read = hs_pipeline_next_read(pass, &pipeline, t, &r));) {
            const int s = task->sources[r], planes = hs_read_age(&pipeline, t, s, read) + 1,
                      *d = read->offset;
            hs_timing *source = &timings[s];
            source->window = (int)hs_max(source->window, planes);
            source->reach = hs_reach_widest(source->reach, reach_through(grid, pass->box, own->reach, read));
            source->rim = hs_reach_widest(source->rim, (hs_reach){{-d[0], -d[1], 0}, {d[0], d[1], 0}});
            across[s] = (int)hs_max(across[s], d[0] || d[1] ? planes : 0);
        }
        if (task->sources)
            own->start = start = (int)hs_min(start, own->lag - own->reach.lo[2]);
        if (threads)
            set_ring(&pass->shape, task, across[t], own);
        pipeline.first = (int)hs_min(pipeline.first, own->lag - own->reach.lo[2]);
        pipeline.unroll = (int)hs_max(pipeline.unroll, own->window - own->kept);
        if (hs_pass_gives(pass, t))
            pipeline.last = (int)hs_max(pipeline.last, own->lag);
    }
    return pipeline;
}

hs_reach hs_pipeline_reach(const hs_pass *pass, const hs_pipeline *pipeline) {
    hs_reach reach = {};
    for (int t = 0; t < pass->task_count; t++)
        reach = hs_reach_widest(reach, pipeline->timings[t].reach);
    return reach;
}

hs_box hs_pipeline_clear(const hs_pass *pass, const hs_pipeline *pipeline) {
    hs_box clear = pass->box;
    for (int t = 0; t < pass->task_count; t++) {
        const hs_stage *stage = pass->tasks[t].stage;
        hs_box own = stage->clear;
        HS_EACH_AXIS(axis) {
            own.lo[axis] += pipeline->timings[t].reach.lo[axis];
            own.hi[axis] -= pipeline->timings[t].reach.hi[axis];
        }
        if (pass->tasks[t].sources || !hs_box_empty(stage->hole))
            clear = hs_box_overlap(clear, own);
        if (hs_task_leaves(&pass->tasks[t]) && !hs_box_empty(stage->hole))
            clear = hs_box_overlap(clear, stage->hole); /* the zeros round a hole must be stored */
    }
    return clear;
}

double hs_stage_cost(const hs_stage *stage, hs_walls walls) {
    static const int sinks[] = {[HS_SINK_SUM] = 10, [HS_SINK_MAXIMUM] = 4, [HS_SINK_TAP] = 1};
    return sinks[stage->sink] + stage->weights[walls].instructions;
}

bool hs_pass_can_be_direct(const hs_pass *pass) {
    for (int t = 0; t < pass->task_count; t++) {
        const hs_task *task = &pass->tasks[t];
        for (int r = 0; task->sources && r < task->stage->read_count; r++) {
            const hs_read *read = &task->stage->reads[r];
            if (read->variants && pass->tasks[task->sources[r]].sources && hs_read_moves(read))
                return false;
        }
    }
    return true;
}
