/* What a pass takes on a GPU, by a model of one multiprocessor. */
#ifndef HS_PLAN_COST_GPU_H
#define HS_PLAN_COST_GPU_H

#include "plan/tile.h"

enum { HS_MOST_REGISTERS = 255 };

/* What a thread does in one iteration. */
typedef struct {
    double instructions;
    double arithmetic;
    double moved;  /* 32-bit words through shuffles, shared memory and the first cache */
    double direct; /* the share of its arrays that it loads straight into registers */
    int registers;
    bool straddles; /* as in a stage's weight */
} hs_work;

/* Whether a pass is so small that its tiles all run at once, so that the slowest sets its time. */
static inline bool hs_is_one_wave(const hs_machine *machine, const hs_pass *pass) {
    return hs_box_volume(pass->box) < (int64_t)20000 * machine->multiprocessors;
}

/* Whether a task goes to or comes from an array. */
static inline bool hs_pass_moves(const hs_pass *pass, int task) {
    return pass->tasks[task].array >= 0 && (!pass->tasks[task].sources || hs_pass_gives(pass, task));
}

/* work_gpu.c */

/* The most planes that are in a thread's registers at once. */
int hs_live_planes(const hs_pass *pass, const hs_pipeline *pipeline, hs_arena *arena);

/* Needs the gathers, but not the tile. */
hs_work hs_count_work(const hs_plan *plan, const hs_pass *pass, const hs_pipeline *pipeline, int live_planes);

/* The registers that each thread may have where a multiprocessor holds so many. */
int hs_register_limit(const hs_machine *machine, int threads);

/* cost_gpu.c */

/* Sets the chunk, the ramp, the pace and the time of a pass whose tile is laid out, given the work of each
 * variant. The time is infinite if it cannot be less than `to_beat`. */
void hs_time_pass(const hs_plan *plan, hs_pass *pass, const hs_work *works, double to_beat);

#endif
