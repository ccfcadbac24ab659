/* A line is a vector's worth of an array or a window. The constants are a fit to the times of 25 problems, in
 * 8 schedules each, on a Zen 5 core. */
#include "plan/cost_cpu.h"

#include "plan/planner.h"

#include "call.h"

#include <math.h>

/* Cycles for a vector of points. */
constexpr double INSTRUCTION = 0.22;
constexpr double DIVISION = 6.5;
constexpr double READ = 0.43;
constexpr double SHIFTED_READ = 0.6; /* which straddles two lines */
constexpr double LINE_READ = 0.3;    /* into the nearest cache */
constexpr double LINE_WRITTEN = 1.2;
constexpr double LINE_COPIED = 3.2;
/* Cycles for a point. */
constexpr double LIBRARY_INSTRUCTION = 0.45;
constexpr double EXACT_ADDITION = 5.5;
/* Cycles for each of these. */
constexpr double POINTER = 3.6; /* to a row of a window */
constexpr double ROW_COPIED = 3.0;
constexpr double TURN = 170.0;   /* of a loop or a store, at a batch */
constexpr double OPERAND = 20.0; /* of that loop */
constexpr double FAR_RUN = 60.0; /* of lines in memory, whose start the hardware cannot foresee */
/* The parts of a transfer's time that nothing hides. */
constexpr double WINDOW_WAIT = 0.65;
constexpr double LOAD_WAIT = 0.85;
constexpr double STORE_WAIT = 0.15;

enum { MOST_BATCH = 32 };

/* Beyond this many bytes, windows do not fit if they overflow the last cache twice over or dwarf the fields.
 */
constexpr double LEAST_ROOM = 4e6;

typedef struct {
    double turn; /* cycles for a batch */
    double pointers;
    /* For each vector of its points: */
    double cycles;
    double inputs, outputs; /* lines of windows */
    double fresh;           /* those outputs that overwrite no input */
    double older;           /* lines of its inputs beyond one plane of each; a batch reads those only once */
    double kept;            /* lines of its outputs that outlast a batch */
    double loads, stores;   /* lines of arrays */
} loop_costs;

struct hs_cpu_costs {
    const hs_plan *plan;
    const hs_loops *loops;
    loop_costs *items;
    int lanes;
    bool direct; /* to cut the pass would not shrink its windows, so it must run even if they do not fit */
};

static double field_bytes(const hs_plan *plan) {
    const hs_deck *deck = plan->model->deck;
    return 2.0 * (double)hs_box_volume(hs_grid_box(&deck->grid)) * deck->word * deck->field_count /
           plan->request.workers;
}

bool hs_cpu_streams(const hs_plan *plan) {
    return field_bytes(plan) > 4.0 * plan->request.machine.last_cache_bytes;
}

/* How much of so many bytes, used in turn, a cache misses. */
static double missed(double bytes, double cache) {
    return fmin(1, fmax(0, bytes / cache - 0.7) / 1.3);
}

static double share_of(hs_box part, hs_box whole) {
    return (double)hs_box_volume(hs_box_overlap(part, whole)) / (double)hs_max(1, hs_box_volume(whole));
}

static double filled(const hs_stage *stage) {
    return 1 - share_of(stage->hole, stage->box);
}

static double instruction_cycles(const hs_stage *stage, const hs_member *member, const hs_instruction *in,
                                 int lanes) {
    const hs_op op = in->op;
    if (op == HS_OP_READ)
        return member->inputs[in->index] < 0 ? 0 : stage->reads[in->index].offset[0] ? SHIFTED_READ : READ;
    if (op == HS_OP_DIV || op == HS_OP_INVERSE || op == HS_OP_SQRT)
        return DIVISION;
    if (op == HS_OP_POW || op == HS_OP_MOD || op == HS_OP_TABLE ||
        (op >= HS_OP_EXP && op < HS_ARITHMETIC_COUNT))
        return LIBRARY_INSTRUCTION * hs_ops[op].cost * lanes;
    return INSTRUCTION * (op == HS_OP_AT ? 3 : hs_ops[op].cost);
}

/* Averaged over the variants, by the part of the loop's box that each serves. */
static double member_cycles(const hs_stage *stage, const hs_loop *loop, const hs_member *member, int lanes) {
    const hs_box clear =
        hs_box_with(loop->clear, 0, hs_round_up(loop->clear.lo[0], lanes), loop->clear.hi[0]);
    const double plain = share_of(clear, loop->box),
                 rows = share_of(hs_box_with(clear, 0, -HS_FAR, HS_FAR), loop->box);
    const double shares[] = {plain, rows - plain, 1 - rows};
    double cycles = stage->sink == HS_SINK_SUM ? EXACT_ADDITION * lanes : 0;
    for (int v = 0; v < HS_COUNT(shares); v++) {
        const hs_walls walls = hs_loop_variant(loop, v < 2 ? (hs_walls)v : HS_ALL_WALLS);
        for (int i = 0; shares[v] > 0 && i < stage->code.count; i++)
            if (hs_instruction_runs(&stage->code.items[i], walls))
                cycles += shares[v] * instruction_cycles(stage, member, &stage->code.items[i], lanes);
    }
    return cycles;
}

static void weigh_reads(const hs_pass *pass, const hs_loop *loop, loop_costs *costs, hs_arena *arena) {
    int (*spans)[2] = hs_arena_take(arena, (size_t)loop->operand_count, sizeof *spans);
    for (const hs_member *member = loop->members; member < loop->members + loop->member_count; member++) {
        const hs_stage *stage = pass->tasks[member->task].stage;
        for (int r = 0; r < stage->read_count; r++) {
            const int input = member->inputs[r], *offset = stage->reads[r].offset;
            if (input < 0 || !hs_variant_needs(stage->reads[r].variants, HS_NO_WALLS))
                continue;
            costs->pointers += !offset[0];
            spans[input][0] = (int)hs_min(spans[input][0], offset[2]);
            spans[input][1] = (int)hs_max(spans[input][1], offset[2]);
        }
    }
    for (int i = 0; i < loop->operand_count; i++) {
        const double lines = filled(pass->tasks[loop->operands[i]].stage);
        costs->inputs += lines;
        costs->older += lines * (spans[i][1] - spans[i][0]);
    }
}

static loop_costs weigh(const hs_pass *pass, const hs_loop *loop, int lanes, hs_arena *arena) {
    loop_costs costs = {.turn = TURN + OPERAND * loop->operand_count};
    for (const hs_member *member = loop->members; member < loop->members + loop->member_count; member++) {
        const hs_task *task = &pass->tasks[member->task];
        const double lines = member->output < 0 ? 0 : filled(task->stage);
        costs.outputs += lines;
        costs.fresh += pass->loops->lodgings[member->task].home == member->task ? lines : 0;
        costs.kept += lines * (pass->loops->windows[member->task] - 1);
        if (loop->loads) {
            costs.loads = lines;
            return costs;
        }
        costs.cycles += member_cycles(task->stage, loop, member, lanes);
        costs.stores += task->array >= 0 ? lines : 0;
        costs.turn += hs_task_leaves(task) ? TURN : 0;
    }
    weigh_reads(pass, loop, &costs, arena);
    costs.inputs -= costs.outputs;
    costs.cycles += LINE_READ * costs.inputs + LINE_WRITTEN * costs.outputs;
    return costs;
}

const hs_cpu_costs *hs_cpu_costs_make(const hs_plan *plan, const hs_pass *pass, hs_arena *arena) {
    hs_cpu_costs *costs = HS_NEW(arena, hs_cpu_costs, 1);
    *costs = (hs_cpu_costs){plan, pass->loops, HS_NEW(arena, loop_costs, pass->loops->count),
                            HS_VECTOR_BYTES / plan->model->deck->word, hs_pass_can_be_direct(pass)};
    for (int i = 0; i < pass->loops->count; i++)
        costs->items[i] = weigh(pass, &pass->loops->items[i], costs->lanes, arena);
    return costs;
}

/* Sums over a tile's loops. */
typedef struct {
    double cycles, batch_cycles;       /* the second is to be divided by the batch */
    double written, overwritten, read; /* lines of windows */
    double reread;                     /* more of them, to be divided by the batch */
    double kept, fresh; /* lines that the windows hold; the second for each plane of the batch */
    double loaded, stored, runs;
} tally;

static void add_loop(const hs_cpu_costs *costs, int index, hs_box tile, const hs_frame *frame, tally *t) {
    const hs_grid *grid = &costs->plan->model->deck->grid;
    const hs_loop *loop = &costs->loops->items[index];
    const loop_costs *own = &costs->items[index];
    const hs_box box = hs_loops_needed(grid, frame, tile, loop->box, loop->reach);
    const double height = (double)hs_box_length(box, 1), depth = (double)hs_box_length(box, 2),
                 rows = height * depth;
    const double plane = (double)hs_ceil_div(hs_box_length(box, 0), costs->lanes) * height,
                 vectors = plane * depth;
    const double stored_rows = (double)(hs_box_length(tile, 1) * hs_box_length(tile, 2)) * own->stores;
    const double pointers = depth * ceil(plane / HS_BAND_VECTORS) * own->pointers +
                            (frame->closed[0] ? 2 * rows * own->outputs : 0);
    t->cycles += vectors * own->cycles + pointers * POINTER + (rows * own->loads + stored_rows) * ROW_COPIED +
                 own->turn;
    t->batch_cycles += depth * own->turn + (height > 1 ? vectors * own->older * LINE_READ : 0);
    t->written += vectors * own->fresh;
    t->read += vectors * own->inputs;
    t->reread += vectors * own->older;
    t->overwritten += vectors * (own->outputs - own->fresh);
    t->kept += plane * own->kept;
    t->fresh += plane * own->fresh;
    t->loaded += (vectors + (hs_box_length(box, 0) > hs_box_length(tile, 0) ? rows : 0)) * own->loads;
    t->stored += stored_rows * (double)hs_ceil_div(hs_box_length(tile, 0), costs->lanes);
    t->runs += (hs_box_length(tile, 0) < grid->cells[0] ? rows : depth) * own->loads;
}

double hs_cpu_tile_seconds(const hs_cpu_costs *costs, hs_box tile, hs_frame *frame) {
    const hs_machine *machine = &costs->plan->request.machine;
    const double near = HS_VECTOR_BYTES * machine->clock / machine->last_cache_bandwidth;
    const double far = HS_VECTOR_BYTES * machine->clock / machine->bandwidth,
                 fields = field_bytes(costs->plan);
    tally t = {};
    for (int i = 0; i < costs->loops->count; i++)
        add_loop(costs, i, tile, frame, &t);
    t.cycles += (t.loaded + t.stored) * (LINE_COPIED + near * missed(fields, machine->shared_bytes)) +
                ((LOAD_WAIT * t.loaded + STORE_WAIT * t.stored) * far + t.runs * FAR_RUN) *
                    missed(fields, 2.0 * machine->last_cache_bytes);

    const int forced = (int)hs_min(costs->plan->request.forced_shape.prefetch, MOST_BATCH);
    const int64_t most = forced ? forced : hs_min(MOST_BATCH, hs_max(1, hs_box_length(tile, 2)));
    const double room = fmax(LEAST_ROOM, fmin(2.0 * machine->last_cache_bytes, 4 * fields));
    double least = INFINITY;
    for (int batch = forced ? forced : 1; batch <= most; batch *= 2) {
        const double held = (t.kept + t.fresh * batch) * HS_VECTOR_BYTES;
        if (held > room && !forced && (batch > 1 || !costs->direct))
            break;
        const double lines = t.written + t.overwritten / 2 + t.reread / batch,
                     last = 1.25 * machine->last_cache_bytes;
        /* Beyond the last cache a line must also be written back, and read again if even a batch does not
         * fit. */
        const double cycles = t.cycles + t.batch_cycles / batch +
                              lines * WINDOW_WAIT * near * missed(held, machine->shared_bytes) +
                              far * (lines * missed(held, last) + t.written * missed(held, 2 * last) +
                                     t.read * missed(t.fresh * batch * HS_VECTOR_BYTES, last));
        if (cycles < least) {
            least = cycles;
            frame->batch = batch;
        }
    }
    return least / machine->clock;
}
