/* The geometry of a pass's tiles on a GPU, which the planner, the emitter and the launch share. */
#ifndef HS_PLAN_TILE_H
#define HS_PLAN_TILE_H

#include "plan/plan.h"

enum { HS_WARP = 32, HS_COPY_BYTES = 16, HS_SECTOR_BYTES = 32, HS_LINE_BYTES = 128, HS_RANGES = 3 };

/* Whether other launches cover the rest of its box, side by side with its own. */
static inline bool hs_pass_is_part(const hs_pass *pass) {
    return !hs_box_equal(pass->region, pass->box) || !hs_box_equal(pass->gap, (hs_box){});
}

/* Every tile starts on a multiple of this along x. */
static inline int hs_tile_alignment(const hs_pass *pass) {
    return (int)hs_max(pass->shape.cells,
                       pass->shape.rings > HS_RINGS_NONE ? HS_COPY_BYTES / pass->graph->word : 1);
}

/* And on a multiple of this along y, so that only some of a thread's rows can be at a wall. */
static inline int hs_tile_row_alignment(const hs_pass *pass) {
    return pass->variants[pass->variant_count - 1].walls & 2 ? pass->shape.rows : 1;
}

/* Whether tiles side by side start on the sectors in which memory moves. */
static inline bool hs_tile_on_sectors(const hs_pass *pass) {
    return pass->useful[0] * pass->graph->word % HS_SECTOR_BYTES == 0;
}

/* The first tile of a range starts on a multiple of this. */
static inline int hs_tile_start(const hs_pass *pass) {
    return (int)hs_max(hs_tile_alignment(pass),
                       hs_tile_on_sectors(pass) ? HS_SECTOR_BYTES / pass->graph->word : 1);
}

/* Whether a tile's vectors can straddle the end of a row that wraps. */
static inline bool hs_tile_ragged(const hs_plan *plan, const hs_pass *pass) {
    return plan->wraps[0] && plan->model->deck->grid.cells[0] % hs_tile_alignment(pass) != 0;
}

/* The driver keeps some shared memory for each block, and deals out the rest in lines. */
enum { HS_BLOCK_SHARED_BYTES = 1024 };

/* How many blocks with so many bytes of shared memory fit a multiprocessor. */
static inline int hs_shared_room(const hs_machine *machine, int bytes) {
    return (machine->shared_bytes + HS_BLOCK_SHARED_BYTES) /
           ((int)hs_round_up(bytes, HS_LINE_BYTES) + HS_BLOCK_SHARED_BYTES);
}

/* Whether a variant's threads meet at a barrier in each iteration. */
bool hs_pipeline_meets(const hs_pass *pass, const hs_pipeline *pipeline);

/* From one slab to the next, in threads. Those at a tile's edge look past their slab, and use nothing of it,
 * but where there are several barriers the next slab may be being written. */
static inline int hs_slab_pitch(const hs_pass *pass, const hs_pipeline *pipeline) {
    return pass->shape.threads + (pipeline->barriers > 1 ? pipeline->spare_rows * pass->shape.lanes : 0);
}

/* How far round a tile its threads must stand. */
hs_reach hs_tile_reach(const hs_pass *pass, const hs_pipeline *pipeline);

/* What each plane of a task's ring holds, counting from the first thread's first point. */
hs_box hs_ring_box(const hs_pass *pass, const hs_timing *timing);

/* The bytes of shared memory that come before a task's ring; for the task past the last, all of them. */
int64_t hs_ring_start(const hs_pass *pass, const hs_pipeline *pipeline, int task);

/* Each range along an axis is cut into tiles from its own start. */
typedef struct {
    int64_t from[HS_RANGES], to[HS_RANGES], tiles[HS_RANGES];
    int64_t total;
} hs_ranges;

/* The ranges that cover the part of a box that is the pass's own. Along the march, those clear of the
 * walls come first, and the ends, which take slower code, stand apart. */
hs_ranges hs_tile_ranges(const hs_pass *pass, hs_box box, int axis);

#endif
