/* The instructions and the registers of a GPU's thread. The weights are of the fit that cost_gpu.c describes.
 */
#include "plan/cost_gpu.h"

#include "plan/planner.h"

#include "launch.h"

/* A window's oldest plane is free after its last reader. */
int hs_live_planes(const hs_pass *pass, const hs_pipeline *pipeline, hs_arena *arena) {
    int *freed = HS_NEW(arena, int, pass->task_count), live = 0;
    for (int t = 0; t < pass->task_count; t++) {
        const hs_timing *own = &pipeline->timings[t];
        const hs_read *read = nullptr;
        live += own->idle ? 0 : own->window - own->kept - (pass->tasks[t].sources != nullptr);
        freed[t] = t;
        for (int r = -1; pass->tasks[t].sources && (read = hs_pipeline_next_read(pass, pipeline, t, &r));) {
            const int source = pass->tasks[t].sources[r];
            if (hs_read_age(pipeline, t, source, read) == pipeline->timings[source].window - 1)
                freed[source] = t;
        }
    }
    int *released = HS_NEW(arena, int, pass->task_count), most = live;
    for (int t = 0; t < pass->task_count; t++)
        released[freed[t]] += pipeline->timings[t].window > pipeline->timings[t].kept;
    for (int t = 0; t < pass->task_count; t++) {
        live += pass->tasks[t].sources && !pipeline->timings[t].idle;
        most = (int)hs_max(most, live);
        live -= released[t];
    }
    return most;
}

/* What takes a thread's registers, besides its windows. */
typedef struct {
    int values, invariants, straddles; /* as in a stage's weight */
    int gathered;                      /* the most words for one task */
    int averaged; /* words of materials that are read across a plane, which the assembler fetches early */
    int rings, loads, layers;
} pressure;

static int estimate_registers(const hs_pass *pass, hs_walls walls, int live_planes, pressure p) {
    const int words = pass->graph->word / 4, plane = pass->shape.cells * pass->shape.rows * words;
    const double planes = 1.04 * live_planes +
                          (!pass->shape.prefetch ? 1
                           : p.straddles         ? 2.07
                                                 : 0.5) +
                          0.43 * (double)hs_min(p.invariants, 30);
    const double addresses = 1.83 * (double)hs_min(p.rings, 4) +
                             2.6 * pass->shape.rows * (p.loads && pass->shape.prefetch) +
                             3 * p.layers * pass->shape.rows + 2.85 * __builtin_popcount(walls);
    return (int)(23.4 + planes * plane + addresses + 0.78 * p.values * words +
                 0.34 * (double)hs_min(p.gathered, 64) + 0.25 * p.averaged + 8 * pass->reduction_count);
}

static void count_gathers(const hs_pass *pass, const hs_pipeline *pipeline, hs_work *w, pressure *p) {
    const int words = pass->graph->word / 4, row = pass->shape.cells * words,
              vectors = (int)hs_ceil_div(row, 4);
    w->instructions += pipeline->slab_count * vectors;
    w->moved += pipeline->slab_count * row;
    for (int g = 0, run = 0; g < pipeline->gather_count; g++) {
        const hs_gather *gather = &pipeline->gathers[g];
        const bool ring = pipeline->timings[gather->source].ring, shuffle = !ring && gather->slab < 0;
        w->instructions += shuffle ? words : vectors;
        w->moved += shuffle ? words : ring ? row * vectors : row; /* long rows of a ring meet banks twice */
        run = (g && gather->before == gather[-1].before ? run : 0) + (shuffle ? words : row);
        p->gathered = (int)hs_max(p->gathered, run);
        const hs_reach rim = pipeline->timings[gather->source].rim;
        p->averaged += pass->tasks[gather->source].lasting && rim.lo[1] + rim.hi[1] ? row : 0;
    }
}

/* Of a thread's few points along an axis, a case at a wall can concern only one. Cases that stand in for the
 * same value beyond the wall are made once. */
static double spared_cases(const hs_stage *stage, const hs_weight *weight, int axis, int points) {
    const double depth = (double)hs_max(1, stage->clear.lo[axis] - stage->box.lo[axis]);
    return weight->cases[axis] * (points - (depth + points) / (points * (depth + 1)));
}

hs_work hs_count_work(const hs_plan *plan, const hs_pass *pass, const hs_pipeline *pipeline,
                      int live_planes) {
    const hs_shape shape = pass->shape;
    const int words = pass->graph->word / 4, row = shape.cells * words, vectors = (int)hs_ceil_div(row, 4);
    hs_work w = {.instructions = 4};
    pressure p = {};
    int arrays = 0;
    for (int t = 0; t < pass->task_count; t++) {
        const hs_task *task = &pass->tasks[t];
        const hs_timing *timing = &pipeline->timings[t];
        if (timing->idle)
            continue;
        if (task->sources) {
            const hs_weight *weight = &task->stage->weights[pipeline->walls];
            const int reads = pass->direct ? task->stage->read_count : 0;
            w.arithmetic += hs_stage_cost(task->stage, pipeline->walls) * shape.cells * shape.rows;
            w.arithmetic -= spared_cases(task->stage, weight, 0, shape.cells) * shape.rows +
                            spared_cases(task->stage, weight, 1, shape.rows) * shape.cells;
            w.instructions += 3.5 * reads;
            w.moved += 2 * reads * words;
            p.values = (int)hs_max(p.values, weight->values);
            p.straddles |= weight->straddles;
            p.invariants += task->substep ? 0 : weight->invariants;
        }
        if (!hs_pass_moves(pass, t))
            continue;
        const int accesses = shape.rows * (1 + (timing->ring && timing->kept < timing->window));
        w.instructions += accesses * vectors + 1.5 * shape.rows + (timing->ring ? 9 : 4);
        w.moved += accesses * row;
        if (!task->sources && pipeline->walls & 1 && hs_tile_ragged(plan, pass))
            w.instructions += (timing->ring ? 14 : 2) * shape.rows * shape.cells;
        arrays++;
        p.rings += timing->ring > 0;
        p.loads += !task->sources && !timing->ring;
        p.layers += !hs_box_empty(task->stage->hole);
    }
    count_gathers(pass, pipeline, &w, &p);
    w.instructions += w.arithmetic;
    w.straddles = p.straddles;
    w.direct = pass->direct ? 0 : (double)p.loads / (double)hs_max(1, arrays);
    w.registers = pass->direct
                      ? 0
                      : estimate_registers(pass, pipeline->ends ? pipeline->ends->walls : pipeline->walls,
                                           live_planes, p);
    return w;
}

/* Each quarter of a multiprocessor has its own registers. */
int hs_register_limit(const hs_machine *machine, int threads) {
    return (int)hs_min(HS_MOST_REGISTERS, machine->registers / hs_round_up(threads, 4 * HS_WARP) / 8 * 8);
}
