/* Shares the grid between the workers. */
#include "plan/planner.h"

#include <inttypes.h>
#include <math.h>

/* A slab is thin below so many planes, and is worth nothing below so few. */
enum { THIN_PLANES = 32, LEAST_PLANES = 8 };

/* A narrower piece would leave tiles half empty. */
static int64_t most_across(const hs_grid *grid) {
    const int axis = hs_second_axis(grid);
    return axis < 0 ? 1 : grid->cells[axis] / (axis ? 32 : 512);
}

int64_t hs_grid_feeds(const hs_grid *grid) {
    return hs_max(grid->cells[hs_split_axis(grid)] / LEAST_PLANES, most_across(grid));
}

/* The way with the shortest cuts. Gives 0 where there is none. */
static int choose_across(const hs_grid *grid, int workers, int64_t least, int64_t most) {
    const int second = hs_second_axis(grid);
    const int64_t depth = grid->cells[hs_split_axis(grid)], width = second < 0 ? 1 : grid->cells[second];
    int best = 0;
    double shortest = INFINITY;
    for (int across = (int)least; across <= hs_min(most, hs_min(width, workers)); across++) {
        const int along = workers / across;
        const double length = (along > 1) * (double)width / across + (across > 1) * (double)depth / along;
        if (workers % across == 0 && along <= depth && length < shortest) {
            shortest = length;
            best = across;
        }
    }
    return best;
}

hs_status hs_plan_choose_pieces(hs_plan *plan, hs_error *error) {
    const hs_grid *grid = &plan->model->deck->grid;
    const hs_request *request = &plan->request;
    const int split = hs_split_axis(grid), workers = request->workers, forced = request->forced_across;
    const bool thin = grid->cells[split] < (int64_t)THIN_PLANES * workers;
    int across = forced ? choose_across(grid, workers, forced, forced) : 0;
    across = across ? across : choose_across(grid, workers, 1, thin ? hs_max(1, most_across(grid)) : 1);
    across = across ? across : choose_across(grid, workers, 1, workers);
    if (!across)
        return hs_fail(error, HS_BAD_INPUT,
                       "%d workers cannot share the %" PRId64
                       " cells along %c%s; this grid feeds at most %" PRId64 "%s",
                       workers, grid->cells[split], grid->name[split],
                       grid->dimensions > 1 ? ", even with a second axis" : "", grid->cells[split],
                       grid->dimensions > 1 ? " slabs" : "");
    plan->across = across > 1;
    HS_EACH_AXIS(axis) {
        plan->pieces[axis] = axis == split ? workers / across : axis == hs_second_axis(grid) ? across : 1;
        plan->cut[axis] =
            plan->pieces[axis] > 1 || (axis == split && request->looped && grid->periodic[axis]);
        plan->wraps[axis] = grid->periodic[axis] && !plan->cut[axis];
    }
    return HS_OK;
}

/* The pieces at the ends of an axis also have what lies beyond its walls. */
static hs_box owned_box(const hs_plan *plan, hs_box whole, int worker) {
    HS_EACH_AXIS(axis) {
        const int64_t cells = plan->model->deck->grid.cells[axis], pieces = plan->pieces[axis],
                      piece = worker % pieces;
        whole = hs_box_with(whole, axis, piece == 0 ? whole.lo[axis] : cells * piece / pieces,
                            piece == pieces - 1 ? whole.hi[axis] : cells * (piece + 1) / pieces);
        worker /= plan->pieces[axis];
    }
    return whole;
}

void hs_plan_make_parts(hs_plan *plan, hs_arena *arena) {
    const hs_deck *deck = plan->model->deck;
    hs_box whole = {};
    hs_reach halo = {};
    for (int field = 0; field < deck->field_count; field++)
        whole = hs_box_hull(whole, deck->fields[field].points);
    for (int p = 0; p < plan->pass_count; p++)
        whole = hs_box_hull(whole, plan->passes[p]->box);
    for (int p = 0; p < plan->program_count; p++)
        for (int a = 0; a < plan->programs[p]->array_count; a++)
            halo = hs_reach_widest(halo, plan->programs[p]->arrays[a].halo);
    plan->parts = HS_NEW(arena, hs_part, plan->request.workers);
    for (int w = 0; w < plan->request.workers; w++) {
        hs_part *part = &plan->parts[w];
        part->owned = owned_box(plan, whole, w);
        const hs_box grown = hs_box_grow(part->owned, halo);
        part->held = hs_box_overlap(grown, whole);
        HS_EACH_AXIS(axis)
            if (plan->cut[axis] && deck->grid.periodic[axis])
                part->held = hs_box_with(part->held, axis, grown.lo[axis], grown.hi[axis]);
        part->held.lo[0] -= hs_modulo(part->held.lo[0], HS_ROW_ALIGNMENT);
        part->held.hi[0] = hs_round_up(part->held.hi[0], HS_ROW_ALIGNMENT);
        plan->stored = hs_box_hull(plan->stored, part->held);
        HS_EACH_AXIS(axis)
            plan->room.hi[axis] = hs_max(plan->room.hi[axis], hs_box_length(part->held, axis));
    }
}

hs_span hs_plan_span(const hs_plan *plan, int slot, hs_box box) {
    const hs_layout layout = hs_plan_layout(plan, plan->holes[slot]);
    const int split = hs_split_axis(&plan->model->deck->grid);
    HS_EACH_AXIS(axis)
        box.lo[axis] = axis == split || plan->cut[axis] ? box.lo[axis] : plan->stored.lo[axis];
    return (hs_span){hs_layout_at(layout, box.lo),
                     hs_layout_at(layout, hs_box_with(box, split, box.hi[split], 0).lo)};
}

double hs_plan_bytes(const hs_plan *plan, int worker) {
    double points = 0;
    for (int slot = 0; slot < plan->slot_count; slot++) {
        const hs_span span = hs_plan_span(plan, slot, plan->parts[worker].held);
        points += (double)(span.end - span.first);
    }
    return points * plan->model->deck->word;
}
