/* What a GPU thread reads that is not in its own registers, and where it comes from. */
#include "plan/planner.h"

#include <stdlib.h>

typedef struct {
    const hs_grid *grid;
    hs_pipeline *pipeline;
    int cells, rows;
    /* By task: for each age, row and column of its window with the rim, whether that has been gathered;
     * and for each age and row, one more than its slab. */
    bool **gathered;
    int **slabs;
    hs_arena *arena;
} gatherer;

static int find_slab(gatherer *g, hs_slab slab) {
    hs_pipeline *pipeline = g->pipeline;
    if (!g->slabs[slab.source])
        g->slabs[slab.source] = HS_NEW(g->arena, int, pipeline->timings[slab.source].window * g->rows);
    int *known = &g->slabs[slab.source][slab.age * g->rows + slab.row];
    if (!*known) {
        HS_PUSH(g->arena, pipeline->slabs, pipeline->slab_count, slab);
        *known = pipeline->slab_count;
    }
    return *known - 1;
}

static void need(gatherer *g, hs_gather gather) {
    const hs_timing *source = &g->pipeline->timings[gather.source];
    const int left = source->rim.lo[0] + g->cells, width = left + g->cells + source->rim.hi[0],
              height = source->rim.lo[1] + g->rows + source->rim.hi[1];
    if (!g->gathered[gather.source])
        g->gathered[gather.source] = HS_NEW(g->arena, bool, source->window * height * width);
    bool *seen = &g->gathered[gather.source][(gather.age * height + source->rim.lo[1] + gather.row) * width +
                                             left + gather.column];
    if (!*seen)
        HS_PUSH(g->arena, g->pipeline->gathers, g->pipeline->gather_count, gather);
    *seen = true;
}

/* Threads start at multiples of `cells`, so only some of a thread's cells can be a case's points. */
static bool cell_uses(const gatherer *g, const hs_read *read, int cell) {
    return g->grid->periodic[0] || hs_box_length(read->used, 0) >= g->cells ||
           hs_modulo(cell - read->used.lo[0], g->cells) < hs_box_length(read->used, 0);
}

static void gather_from_ring(gatherer *g, hs_gather gather, const hs_read *read) {
    const bool own_row =
        gather.age >= g->pipeline->timings[gather.source].kept && gather.row >= 0 && gather.row < g->rows;
    for (int cell = 0; cell < g->cells; cell++) {
        gather.column = (cell + read->offset[0]) & -g->cells;
        if ((gather.column || !own_row) && cell_uses(g, read, cell))
            need(g, gather);
    }
}

static void gather_from_threads(gatherer *g, hs_gather gather, const hs_read *read) {
    const int hop = (int)hs_floor_div(gather.row, g->rows);
    if (hop) {
        hs_gather row = gather;
        row.slab = find_slab(g, (hs_slab){gather.source, gather.age, gather.row - hop * g->rows,
                                          gather.before, g->pipeline->slab_count});
        g->pipeline->spare_rows = (int)hs_max(g->pipeline->spare_rows, abs(hop));
        need(g, row);
    }
    for (int cell = 0; read->offset[0] && cell < g->cells; cell++) {
        gather.column = cell + read->offset[0];
        if ((gather.column < 0 || gather.column >= g->cells) && cell_uses(g, read, cell))
            need(g, gather);
    }
}

/* A slab joins the last barrier before its first reader if it is ready by then, and otherwise has a new one.
 */
static void place_barriers(hs_pipeline *pipeline) {
    for (int s = 0, barrier = -1; s < pipeline->slab_count; s++) {
        hs_slab *slab = &pipeline->slabs[s];
        if (barrier < 0 || (!slab->age && slab->source >= barrier)) {
            barrier = slab->before;
            pipeline->barriers++;
        }
        slab->before = barrier;
    }
}

/* A place is free for the slabs of one barrier if its last reader came before the barrier before. */
static void share_places(hs_pipeline *pipeline, hs_arena *arena) {
    int *last_read = HS_NEW(arena, int, pipeline->slab_count),
        *busy_until = HS_NEW(arena, int, pipeline->slab_count);
    for (const hs_gather *gather = pipeline->gathers;
         gather && gather < pipeline->gathers + pipeline->gather_count; gather++)
        if (gather->slab >= 0)
            last_read[gather->slab] = gather->before;
    pipeline->places = 0;
    for (int s = 0, barrier = -1, earlier = -1; s < pipeline->slab_count; s++) {
        hs_slab *slab = &pipeline->slabs[s];
        earlier = slab->before == barrier ? earlier : barrier;
        barrier = slab->before;
        for (slab->place = 0; slab->place < pipeline->places && busy_until[slab->place] >= earlier;)
            slab->place++;
        pipeline->places += slab->place == pipeline->places;
        busy_until[slab->place] = last_read[s];
    }
}

void hs_pipeline_gather(const hs_grid *grid, const hs_pass *pass, hs_pipeline *pipeline, hs_arena *arena) {
    gatherer g = {.grid = grid,
                  .pipeline = pipeline,
                  .cells = pass->shape.cells,
                  .rows = pass->shape.rows,
                  .gathered = HS_NEW(arena, bool *, pass->task_count),
                  .slabs = HS_NEW(arena, int *, pass->task_count),
                  .arena = arena};
    for (int t = 0; t < pass->task_count; t++) {
        const hs_read *read = nullptr;
        for (int r = -1; (read = hs_pipeline_next_read(pass, pipeline, t, &r));) {
            const int source = pass->tasks[t].sources[r];
            hs_gather gather = {
                .before = t, .source = source, .age = hs_read_age(pipeline, t, source, read), .slab = -1};
            for (gather.row = read->offset[1]; gather.row < read->offset[1] + g.rows; gather.row++)
                (pipeline->timings[source].ring ? gather_from_ring : gather_from_threads)(&g, gather, read);
        }
    }
    pipeline->places = pipeline->slab_count;
    if (pass->shape.eager == HS_YES) {
        place_barriers(pipeline);
        share_places(pipeline, arena);
    }
}
