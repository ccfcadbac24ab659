/* A pass on a CPU core: a list of loops, each of which trails those that it reads.
 *
 * A loop loads an array into a window, or computes several tasks together. What only its own loop reads
 * stays in registers, and has no window. */
#ifndef HS_PLAN_LOOPS_H
#define HS_PLAN_LOOPS_H

#include "plan/plan.h"

/* The rim of a closed row is copied in pieces of this size. */
enum { HS_RIM_BYTES = 16 };

/* A band of rows has about this many vectors in each plane. */
enum { HS_BAND_VECTORS = 64 };

/* A task's place in its loop. */
typedef struct {
    int task;
    int output; /* an operand, or -1 */
    int *
        inputs; /* for each read, an operand; or ~n for the member n. Negative too where it does not matter */
} hs_member;

typedef struct {
    bool loads;
    hs_member *members;
    int member_count;
    int *operands; /* the tasks whose windows it reads and writes */
    int operand_count;
    int lag;      /* when the march is at the plane k, it makes the plane k - lag */
    int function; /* the same for loops with the same code */
    hs_reach reach;
    hs_box box;
    hs_box clear;        /* where it needs no case, and reads only zeros from layers */
    hs_walls walls;      /* the axes along which that is not all of its box */
    hs_walls always;     /* those whose cases cost too little to be worth code without them */
    bool plane_by_plane; /* it overwrites what the plane before reads round each point */
} hs_loop;

/* The planes of all windows have one shape. */
typedef struct {
    int batch;                    /* of planes, that a loop makes at a time */
    int band;                     /* of rows, that it takes through a batch at a time */
    bool closed[2];               /* a tile spans the period, so its rim is a copy of its other side */
    int before[2];                /* the room for that copy */
    int64_t pitch, plane, margin; /* in values. The last lies before and after them all */
    bool streams;                 /* the arrays fit in no cache, so stores go past them */
} hs_frame;

/* A task keeps its plane z where the task `home` keeps the plane z + shift: in its own ring, or over values
 * that have had their last read. */
typedef struct {
    int home, shift;
} hs_lodging;

typedef struct hs_loops {
    hs_loop *items;
    int count, function_count;
    /* By task: */
    int *windows; /* the planes that it keeps with a batch of 1; or 0 */
    hs_lodging *lodgings;
    int *rings; /* the planes in its own ring with a batch of 1; or 0 */
    hs_frame frame;
} hs_loops;

/* All but the frame. Needs the reaches of the pass's pipeline. */
hs_loops hs_loops_make(const hs_pass *pass, int lanes, hs_arena *arena);

/* The variant that serves points which these walls concern. Every row meets those of x, so they have their
 * own. */
static inline hs_walls hs_loop_variant(const hs_loop *loop, hs_walls walls) {
    return (walls & loop->walls) > 1 ? loop->walls : (walls & loop->walls) | loop->always;
}

/* The points that a tile needs of something with this box and reach. */
static inline hs_box hs_loops_needed(const hs_grid *grid, const hs_frame *frame, hs_box tile, hs_box box,
                                     hs_reach reach) {
    hs_box needed = hs_box_grow(tile, reach);
    HS_EACH_AXIS(axis)
        if (!grid->periodic[axis])
            needed = hs_box_with(needed, axis, hs_max(needed.lo[axis], box.lo[axis]),
                                 hs_min(needed.hi[axis], box.hi[axis]));
        else if (axis < 2 && frame->closed[axis])
            needed = hs_box_with(needed, axis, tile.lo[axis], tile.hi[axis]);
    return needed;
}

static inline int hs_ring_planes(const hs_loops *loops, const hs_frame *frame, int task) {
    return loops->rings[task] ? loops->rings[task] + frame->batch - 1 : 0;
}

/* A reduction's values are not rounded to be stored, so they may take twice the room. */
static inline int hs_window_word(const hs_plan *plan, const hs_pass *pass, int task) {
    return hs_stage_reduces(pass->tasks[task].stage) ? pass->graph->word : plan->model->deck->word;
}

#endif
