/* What the files that make a plan share. */
#ifndef HS_PLAN_PLANNER_H
#define HS_PLAN_PLANNER_H

#include "plan/plan.h"

/* unroll.c */

/* Steps as one list of the stages that matter. Instance i becomes array i; the variables come first. */
typedef struct {
    const hs_stage *stage;
    int substep;
    int *sources;    /* for each of the stage's reads */
    int after;       /* a reduction that must end in an earlier pass, or 0 */
    int depth;       /* the most reads at an offset, or reductions, on a way from the variables */
    int last_reader; /* INT_MAX for a result, itself for a sink, or -1 */
} hs_instance;

typedef struct {
    const hs_graph *graph;
    int steps, variable_count;
    bool tested;
    bool layered; /* in the order of their depths */
    hs_instance *instances;
    int count;
    int reduction_depth; /* of the last reduction */
    int *results;
} hs_unrolled;

/* With `rename`, a stage that only copies is left out and its source stands for it. */
hs_unrolled hs_unroll(const hs_graph *graph, int steps, bool tested, bool rename, hs_arena *arena);

/* The same instances in the order of their depths. Those of one depth read each other only point by point,
 * so a pass of them recomputes nothing. */
hs_unrolled hs_unrolled_by_depth(const hs_unrolled *unrolled, hs_arena *arena);

/* The tasks and the box of a pass that computes the instances [first, end). */
hs_pass hs_pass_gather(const hs_unrolled *unrolled, int first, int end, hs_arena *arena);

/* pipeline.c */

/* Sets the lags, windows and reaches. With `threads`, values cross rows only between iterations, and loads
 * go to the rings that the pass's shape asks for. */
hs_pipeline hs_pipeline_make(const hs_grid *grid, const hs_pass *pass, hs_walls walls, bool threads,
                             int prefetch, hs_arena *arena);

/* With all the walls, and for no tile in particular. */
static inline hs_pipeline hs_pipeline_full(const hs_grid *grid, const hs_pass *pass, hs_arena *arena) {
    return hs_pipeline_make(grid, pass, HS_ALL_WALLS, false, 0, arena);
}

/* A task's next read that matters, or null. `*r` starts at -1. */
const hs_read *hs_pipeline_next_read(const hs_pass *pass, const hs_pipeline *pipeline, int task, int *r);

/* The points whose results need no case at a wall, in any task. */
hs_box hs_pipeline_clear(const hs_pass *pass, const hs_pipeline *pipeline);

/* Instructions for each point, in the variant with these walls. */
double hs_stage_cost(const hs_stage *stage, hs_walls walls);

/* Whether no task reads another at an offset. */
bool hs_pass_can_be_direct(const hs_pass *pass);

/* gather.c */

/* Lists what the threads of the pass's shape take from rings and from each other. */
void hs_pipeline_gather(const hs_grid *grid, const hs_pass *pass, hs_pipeline *pipeline, hs_arena *arena);

/* fit_gpu.c, fit_cpu.c. Each gives a pass its best shape and its time, which is infinite if none fits. */

typedef enum {
    HS_FIT_BEST,
    HS_FIT_ROUGHLY, /* for the time alone, where very many passes are to be compared */
    HS_FIT_DIRECT,
} hs_fitting;

void hs_fit_gpu(const hs_plan *plan, hs_pass *pass, hs_fitting fitting, hs_arena *arena);
void hs_fit_cpu(const hs_plan *plan, hs_pass *pass, hs_arena *arena);

/* Gives a GPU's pass other tiles that are worth timing. */
void hs_find_rivals(const hs_plan *plan, hs_pass *pass, hs_arena *arena);

/* program.c */

typedef enum {
    HS_CUT_NOWHERE,
    HS_CUT_FASTEST, /* wherever the cost model likes */
    HS_CUT_KERNELS, /* into direct passes, each within one kernel */
    HS_CUT_STAGES,
} hs_cutting;

/* The part of a pass's region that the busiest worker has. */
hs_box hs_plan_share(const hs_plan *plan, const hs_pass *pass);

/* What the planner reckons that the workers' meeting adds to each pass. */
double hs_exchange_seconds(const hs_plan *plan);

/* The time is infinite where the steps do not fit. */
hs_program hs_program_make(const hs_plan *plan, const hs_graph *graph, int steps, bool tested,
                           hs_cutting cutting, hs_arena *arena);

/* slots.c */

/* Gives each array that a program stores a slot, adding to `holes` where none that fits is free. */
void hs_assign_slots(hs_program *program, hs_box **holes, int *slot_count, hs_arena *arena);

/* The slots of a graph's variables. */
void hs_variable_slots(const hs_graph *graph, hs_box **holes, int *slot_count, hs_arena *arena);

/* Needs all the slots that there will be. */
void hs_find_renaming(const hs_plan *plan, hs_program *program, hs_arena *arena);

/* pieces.c */

/* Chooses the axes to cut, which the programs need. */
hs_status hs_plan_choose_pieces(hs_plan *plan, hs_error *error);

/* Needs the halos of the programs' arrays. */
void hs_plan_make_parts(hs_plan *plan, hs_arena *arena);

/* exchanges.c. Finds the halos, the parts, and what is sent. Needs the programs. */

void hs_plan_split(hs_plan *plan, hs_arena *arena);

#endif
