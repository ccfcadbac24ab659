/* Shares out a pass on a GPU between its own tiles and those of its shell, and finds their rivals. */
#include "plan/search.h"
#include "plan/tile.h"

#include <math.h>

/* A pass that is quicker, or smaller, would lose by more launches what it gained by a shell. */
constexpr double SHELL_SECONDS = 60e-6;
constexpr double SHELL_POINTS = 4e6;

static hs_search begin(const hs_plan *plan, hs_fitting fitting) {
    return (hs_search){.fitting = fitting, .may_spill = plan->request.forced_steps};
}

static hs_pass fit(const hs_plan *plan, hs_pass bare, hs_fitting fitting, hs_arena *arena) {
    hs_search search = begin(plan, fitting);
    return hs_search_tiles(plan, &bare, &search, arena);
}

static hs_box inner_region(const hs_plan *plan, const hs_pass *bare, hs_arena *arena) {
    const hs_grid *grid = &plan->model->deck->grid;
    const bool seam = plan->wraps[0] && grid->cells[0] % (HS_COPY_BYTES / bare->graph->word);
    hs_box inner = seam ? hs_clear_of_seam(grid, bare, arena) : bare->clear;
    inner.lo[0] =
        inner.lo[0] > bare->box.lo[0] ? hs_round_up(inner.lo[0], HS_ROW_ALIGNMENT) : bare->box.lo[0];
    inner.hi[0] = inner.hi[0] < bare->box.hi[0] ? inner.hi[0] & -HS_ROW_ALIGNMENT : bare->box.hi[0];
    hs_walls layers = 0;
    for (int t = 0; t < bare->task_count; t++)
        layers |= hs_box_empty(bare->tasks[t].stage->hole) ? 0 : hs_stage_layers(bare->tasks[t].stage);
    /* A march passes bare walls at its ends at no cost. */
    return layers >> 2 ? inner : hs_box_with(inner, 2, bare->box.lo[2], bare->box.hi[2]);
}

/* Faces, edges and corners each have a pass, with only their own walls. */
static hs_pass fit_with_shell(const hs_plan *plan, const hs_pass *bare, double to_beat, hs_arena *arena) {
    const hs_box region = inner_region(plan, bare, arena);
    hs_pass inner = *bare;
    inner.region = region;
    inner.seconds = INFINITY;
    if (hs_box_empty(region) || hs_box_equal(region, bare->box))
        return inner;
    inner = fit(plan, inner, HS_FIT_BEST, arena);
    inner.shell = HS_NEW(arena, hs_pass, HS_ALL_WALLS + 1);
    for (hs_walls walls = 1; walls <= HS_ALL_WALLS && inner.seconds < to_beat; walls++) {
        hs_pass part = *bare;
        bool empty = false;
        HS_EACH_AXIS(axis) {
            hs_box *middle = walls >> axis & 1 ? &part.gap : &part.region;
            *middle = hs_box_with(*middle, axis, region.lo[axis], region.hi[axis]);
            empty |= walls >> axis & 1 && hs_box_length(region, axis) == hs_box_length(bare->box, axis);
        }
        if (empty)
            continue;
        inner.shell[inner.shell_count] = fit(plan, part, HS_FIT_BEST, arena);
        inner.seconds += inner.shell[inner.shell_count++].seconds;
    }
    return inner;
}

/* Only the tiles that have taps do any work. A direct pass has room for them itself. */
static void add_taps(const hs_plan *plan, hs_pass bare, hs_pass *pass, hs_arena *arena) {
    int64_t taps = 0;
    bare.taps = HS_TAPS_ALONE;
    bare.region = (hs_box){};
    for (int t = 0; t < bare.task_count; t++)
        if (hs_pass_gives(&bare, t)) {
            bare.region = hs_box_hull(bare.region, bare.tasks[t].stage->box);
            taps += bare.tasks[t].substep ? 0 : plan->model->taps[bare.tasks[t].stage->target].count;
        }
    if (hs_box_empty(bare.region) || isinf(pass->seconds))
        return;
    if (pass->direct && !pass->shell_count) {
        bare.taps = HS_TAPS_TOO;
        bare.region = bare.box;
        *pass = fit(plan, bare, HS_FIT_DIRECT, arena);
        return;
    }
    const hs_pass tapper = hs_search_tiles(plan, &bare, &(hs_search){.may_spill = true}, arena);
    /* However few they are, they take as long as one wave. */
    double share = (double)hs_max((int64_t)plan->request.machine.multiprocessors * tapper.resident,
                                  taps >> plan->model->deck->grid.dimensions);
    HS_EACH_AXIS(axis)
        share /= isinf(tapper.seconds) ? 1 : (double)hs_tile_ranges(&tapper, tapper.box, axis).total;
    pass->shell = pass->shell ? pass->shell : HS_NEW(arena, hs_pass, 1);
    pass->shell[pass->shell_count++] = tapper;
    pass->seconds += tapper.seconds * fmin(1, share);
}

/* A pass that is large enough for a shell takes about as long for each point as its inner tiles do. */
static double rough_seconds(const hs_plan *plan, hs_pass bare, hs_arena *arena) {
    const double points = (double)hs_box_volume(bare.box), inner = (double)hs_box_volume(bare.clear);
    const bool shelled = plan->model->deck->grid.dimensions > 1 && inner > SHELL_POINTS && inner > points / 2;
    bare.region = shelled ? bare.clear : bare.box;
    return fit(plan, bare, HS_FIT_ROUGHLY, arena).seconds * (shelled ? points * points / (inner * inner) : 1);
}

static hs_pass make_bare(const hs_plan *plan, const hs_pass *pass, hs_arena *arena) {
    hs_pass bare = {.graph = pass->graph,
                    .steps = pass->steps,
                    .tasks = pass->tasks,
                    .task_count = pass->task_count,
                    .reduction_count = pass->reduction_count,
                    .box = pass->box,
                    .region = pass->region,
                    .gap = pass->gap};
    const hs_pipeline full = hs_pipeline_full(&plan->model->deck->grid, &bare, arena);
    bare.clear = hs_pipeline_clear(&bare, &full);
    bare.taps = HS_TAPS_LEFT;
    return bare;
}

void hs_fit_gpu(const hs_plan *plan, hs_pass *pass, hs_fitting fitting, hs_arena *arena) {
    const hs_pass bare = make_bare(plan, pass, arena);
    if (fitting == HS_FIT_ROUGHLY) {
        pass->seconds = rough_seconds(plan, bare, arena);
        return;
    }
    *pass = fit(plan, bare, fitting, arena);
    const int forced = plan->request.forced_shell;
    const double to_beat = forced ? INFINITY : pass->seconds;
    if (fitting == HS_FIT_BEST && plan->model->deck->grid.dimensions > 1 && forced != HS_NO &&
        to_beat > SHELL_SECONDS) {
        const hs_pass shelled = fit_with_shell(plan, &bare, to_beat, arena);
        *pass = shelled.seconds < to_beat ? shelled : *pass;
    }
    add_taps(plan, bare, pass, arena);
}

void hs_find_rivals(const hs_plan *plan, hs_pass *pass, hs_arena *arena) {
    if (pass->taps != HS_TAPS_LEFT)
        return;
    const hs_pass bare = make_bare(plan, pass, arena);
    hs_search search = begin(plan, HS_FIT_BEST);
    search.pool = HS_NEW(arena, hs_pass, HS_MOST_RIVALS + 1);
    const double best = hs_search_tiles(plan, &bare, &search, arena).seconds;
    pass->rivals = HS_NEW(arena, hs_pass, HS_MOST_RIVALS);
    /* The model is least sure between tiles that march and those that do not. */
    if (plan->model->deck->grid.dimensions == 2) {
        pass->rivals[0] =
            hs_search_tiles(plan, &bare, &(hs_search){.turned = pass->turned ? HS_NO : HS_YES}, arena);
        pass->rival_count = pass->rivals[0].seconds < 2 * best && !hs_same_kind(pass->rivals, pass);
    }
    for (int i = 0; i < search.pooled && pass->rival_count < HS_MOST_RIVALS; i++)
        if (!hs_same_kind(&search.pool[i], pass) &&
            !(pass->rival_count && hs_same_kind(&search.pool[i], pass->rivals)))
            pass->rivals[pass->rival_count++] = search.pool[i];
}
