/* Chooses the tile of a pass on a CPU core, and the shape of its windows. */
#include "plan/cost_cpu.h"
#include "plan/planner.h"

#include "call.h"

#include <math.h>

enum { FEWEST_CELLS = 64, MOST_CELLS = 8192, FEWEST_ROWS = 4, MOST_ROWS = 256 };

typedef struct {
    const hs_plan *plan;
    hs_pass *pass;
    hs_loops *loops;
    const hs_cpu_costs *costs;
    hs_box share;
    hs_box hull;         /* of all the tasks */
    hs_reach reach, rim; /* the widest of any */
    int word, lanes;
} fitter;

static hs_frame make_frame(const fitter *f, const int64_t size[HS_AXES]) {
    const hs_grid *grid = &f->plan->model->deck->grid;
    hs_frame frame = {.band = (int)hs_ceil_div(HS_BAND_VECTORS * f->lanes, size[0]),
                      .streams = hs_cpu_streams(f->plan)};
    int64_t extent[2];
    for (int axis = 0; axis < 2; axis++) {
        const int64_t period = grid->cells[axis], grain = axis ? 1 : HS_RIM_BYTES / f->word;
        frame.closed[axis] = f->plan->wraps[axis] && f->pass->box.lo[axis] == 0 &&
                             f->pass->box.hi[axis] == period && size[axis] >= period && period >= grain;
        frame.before[axis] = frame.closed[axis] ? (int)hs_round_up(f->rim.lo[axis], grain) : 0;
        extent[axis] = frame.closed[axis] ? frame.before[axis] + period + hs_round_up(f->rim.hi[axis], grain)
                                          : size[axis] + f->reach.lo[axis] + f->reach.hi[axis];
        if (!grid->periodic[axis])
            extent[axis] = hs_min(extent[axis], hs_box_length(f->hull, axis));
    }
    /* The hardware prefetches best where rows have no gaps, but they must spread over the cache's sets. A
     * plane's first and last vectors may stick out. */
    int64_t lines = hs_ceil_div(extent[0], f->lanes);
    lines += extent[1] > 1 && lines % 32 == 0;
    frame.pitch = lines * f->lanes;
    frame.plane = ((lines * extent[1] + 2) | 1) * f->lanes;
    frame.margin = hs_round_up(hs_max(f->rim.lo[0], f->rim.hi[0]), f->lanes) +
                   hs_max(f->rim.lo[1], f->rim.hi[1]) * frame.pitch;
    return frame;
}

static hs_box middle_tile(hs_box box, const int64_t size[HS_AXES]) {
    HS_EACH_AXIS(axis) {
        const int64_t length = hs_min(size[axis], hs_box_length(box, axis));
        const int64_t lo = box.lo[axis] + (hs_box_length(box, axis) - length) / 2;
        box = hs_box_with(box, axis, lo, lo + length);
    }
    return box;
}

static int64_t window_bytes(const fitter *f, const hs_frame *frame) {
    int64_t bytes = 2 * frame->margin * f->word;
    for (int t = 0; t < f->pass->task_count; t++)
        bytes += hs_ring_planes(f->loops, frame, t) * frame->plane * hs_window_word(f->plan, f->pass, t);
    return bytes;
}

static void try_tile(const fitter *f, int64_t cells, int64_t rows) {
    const hs_shape *forced = &f->plan->request.forced_shape;
    const int64_t size[] = {forced->cells ? forced->cells : cells,
                            forced->rows ? hs_min(hs_max(1, hs_box_length(f->share, 1)), forced->rows) : rows,
                            forced->chunk ? forced->chunk : hs_max(1, hs_box_length(f->share, 2))};
    hs_frame frame = make_frame(f, size);
    const double seconds = hs_cpu_tile_seconds(f->costs, middle_tile(f->pass->box, size), &frame) *
                           (double)hs_box_tile_count(f->share, size);
    if (seconds >= f->pass->seconds || window_bytes(f, &frame) >= INT32_MAX)
        return;
    f->pass->seconds = seconds;
    f->pass->shape = (hs_shape){.cells = (int)size[0], .rows = (int)size[1], .chunk = (int)size[2]};
    f->pass->shared_bytes = (int)window_bytes(f, &frame);
    f->loops->frame = frame;
}

/* The next number of parts to cut a length into: 1, 2, 3, 4, 6, 9... */
static int64_t more_parts(int64_t parts) {
    return parts + hs_max(1, parts / 2);
}

void hs_fit_cpu(const hs_plan *plan, hs_pass *pass, hs_arena *arena) {
    const int word = plan->model->deck->word;
    pass->variants[0] = hs_pipeline_full(&plan->model->deck->grid, pass, arena);
    pass->variant_count = 1;
    pass->seconds = INFINITY;
    hs_loops *loops = HS_NEW(arena, hs_loops, 1);
    *loops = hs_loops_make(pass, HS_VECTOR_BYTES / word, arena);
    pass->loops = loops;
    fitter f = {.plan = plan,
                .pass = pass,
                .loops = loops,
                .costs = hs_cpu_costs_make(plan, pass, arena),
                .share = hs_plan_share(plan, pass),
                .reach = hs_pipeline_reach(pass, &pass->variants[0]),
                .word = word,
                .lanes = HS_VECTOR_BYTES / word};
    for (int t = 0; t < pass->task_count; t++) {
        f.rim = hs_reach_widest(f.rim, pass->variants[0].timings[t].rim);
        f.hull = hs_box_hull(f.hull, pass->tasks[t].stage->box);
    }
    const int64_t width = hs_max(1, hs_box_length(f.share, 0)), height = hs_max(1, hs_box_length(f.share, 1));
    for (int64_t across = hs_ceil_div(width, MOST_CELLS); across == 1 || width / across >= FEWEST_CELLS;
         across = more_parts(across))
        for (int64_t down = hs_ceil_div(height, MOST_ROWS); down == 1 || height / down >= FEWEST_ROWS;
             down = more_parts(down))
            try_tile(&f, hs_round_up(hs_ceil_div(width, across), f.lanes), hs_ceil_div(height, down));
}
