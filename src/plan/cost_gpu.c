/* The weights here are a least-squares fit to the registers and the times of a thousand shapes of twenty
 * passes on an H100. Half of the times are within 7%, or 10% on grids that fit the cache. They are in cycles
 * and bytes, so they carry over to other cards by the machine's own figures. */
#include "plan/cost_gpu.h"

#include "plan/planner.h"

#include "launch.h"

#include <math.h>

enum {
    FINISH_PLANES = 12, /* that take as long as it does to end a reduction */
    PACE_INSTRUCTIONS = 55,
};
constexpr double LAUNCH_SECONDS = 2.5e-6;
constexpr double EARLY_LAUNCH_SECONDS = 0.5e-6;
constexpr double HOST_SECONDS = 3e-6; /* to ask for a launch */
constexpr double RAMP_COST = 0.06;    /* of each iteration */

/* One block's iteration. */
typedef struct {
    hs_work work;
    double bytes;
    double stalling; /* by which spills lengthen it */
} iteration;

/* The bytes that take as long as an iteration's, where a tile stores so many points on average. Tiles share
 * their rims through the second cache, the less the more of it an iteration of them all fills. */
static double count_bytes(const hs_plan *plan, const hs_pass *pass, const double stored[2], double direct) {
    const hs_machine *machine = &plan->request.machine;
    const hs_pipeline *pipeline = &pass->variants[0];
    const int word = plan->model->deck->word, stride = pass->useful[0] * word;
    const double misaligned = 1 - fmin(1, (double)(stride & -stride) / HS_SECTOR_BYTES); /* of the edges */
    double own = 0, rims = 0, rows = 0, ringed = 0;
    for (int t = 0; t < pass->task_count; t++) {
        const hs_timing *timing = &pipeline->timings[t];
        if (timing->idle || !hs_pass_moves(pass, t))
            continue;
        own += stored[0] * stored[1] * word;
        rows += stored[1] * (hs_box_length(pass->gap, 0) ? fmax(110, 210 - stored[0] * word) : 14);
        if (pass->tasks[t].sources) {
            rows += stored[1] * misaligned * 90;
            continue;
        }
        const hs_box box = hs_ring_box(pass, timing->ring ? timing : &(hs_timing){});
        const double width = (double)hs_box_length(box, 0) - pass->useful[0],
                     height = timing->ring ? timing->reach.lo[1] + timing->reach.hi[1]
                                           : (double)hs_box_length(box, 1) - pass->useful[1];
        ringed += timing->ring ? (stored[0] + width) * word * (stored[1] + height) : 0;
        rims +=
            ((stored[0] + width) * word + (width > 0 ? 0.5 * HS_SECTOR_BYTES : 0)) * (stored[1] + height) -
            stored[0] * stored[1] * word;
    }
    const double filled = (own + rims) * pass->resident * machine->multiprocessors *
                          (double)hs_max(1, pass->shape.prefetch) / machine->cache_bytes;
    const bool flat = plan->model->deck->grid.dimensions < 3 || plan->upright;
    const double missed = flat ? 0.11
                          : pass->shape.paced == HS_YES
                              ? 0.07 + (pass->variant_count > 1 ? 2 : 0.73) * filled
                              : fmin(3, 0.11 + (pass->variant_count > 1 ? 2.5 : 1.33) * filled);
    const double all =
        own / (stored[0] * stored[1]) * (double)hs_box_volume(pass->box) / plan->request.workers;
    const double bytes =
        own * (0.74 + 0.21 * direct + (pass->shape.prefetch < 2 ? 0.115 : 0)) + rims * missed + rows;
    if (all >= machine->cache_bytes / 2.0)
        return bytes;
    /* All is in the second cache. A ring's pieces pass the first one by. */
    return flat ? 0.3 * bytes : fmax(0.5 * own, 0.57 * rims + 0.45 * ringed);
}

/* Limits that overlap only in part add up to more than the largest. */
static double blend(const double *limits, int count) {
    double sum = 0;
    for (int i = 0; i < count; i++)
        sum += limits[i] * limits[i] * sqrt(sqrt(limits[i]));
    return pow(sum, 1 / 2.25);
}

/* Cycles for one iteration of each of the blocks that share a multiprocessor. */
static double iteration_cycles(const hs_plan *plan, const hs_pass *pass, iteration it, double blocks) {
    const hs_machine *machine = &plan->request.machine;
    const hs_shape *shape = &pass->shape;
    const hs_work w = it.work;
    const bool meets = plan->model->deck->grid.dimensions == 3 && !pass->direct;
    const double warps =
        4 * ceil(blocks * shape->threads / HS_WARP / 4); /* the busiest quarter sets the time */
    const double busy =
        warps * (1 + 1.83 / warps + 0.06 * meets / blocks + 0.47 * w.direct * !plan->upright) * it.stalling;
    const double limits[] = {
        busy * 0.82 * w.instructions / 4, busy * 0.66 * w.moved,
        pass->graph->word == 8 ? busy * 0.66 * w.arithmetic * HS_WARP / machine->float64_lanes : 0,
        blocks * it.bytes * machine->multiprocessors * machine->clock / machine->bandwidth,
        (pass->direct ? 1000.0 : 390.0) / (double)hs_max(1, shape->prefetch) +
            (shape->threads == HS_WARP && blocks < pass->resident ? 1.2 : 0.28) * w.instructions +
            180 * pass->variants[0].barriers + 100 * meets + 190 * (shape->rings > HS_RINGS_NONE)};
    /* A tile that does not march waits for its code and for its own loads before it can begin. */
    return blend(limits, HS_COUNT(limits)) + (plan->upright ? 600 + limits[3] / blocks : 0);
}

/* The share of the tiles along an axis that are clear of its walls. */
static double clear_share(const hs_pass *pass, int axis, int fill) {
    const hs_box region = pass->region, clear = hs_box_overlap(pass->clear, region);
    const int64_t length = hs_max(1, hs_box_length(region, axis)), inner = hs_box_length(clear, axis);
    if (inner == length || axis == 2)
        return inner == length ? 1 : (double)inner / (double)(length + 2 * fill);
    const int64_t first = hs_ceil_div(clear.lo[axis] - region.lo[axis], pass->useful[axis]);
    const int64_t end = hs_floor_div(clear.hi[axis] - region.lo[axis], pass->useful[axis]);
    return (double)hs_max(0, end - first) / (double)hs_ceil_div(length, pass->useful[axis]);
}

/* The bytes that a loop is likely to spill, where the estimate of registers may be out by a twentieth. */
static double likely_spill(const hs_pass *pass, const hs_work *work, int limit) {
    /* In a long chain of stages with few warps, the assembler runs further ahead. */
    limit -= limit < HS_MOST_REGISTERS ? 0 : pass->shape.threads > HS_WARP ? 4 : work->straddles ? 12 : -4;
    const int registers = work->registers;
    const double doubt = 0.035 * limit, excess = doubt * log1p(exp((registers - limit) / doubt));
    return 0.6 * excess * excess;
}

/* Each variant counts by the share of the tiles that take it, or more where it is so slow that the others
 * wait. Spills go to the first cache, which is what shared memory leaves. */
static iteration mean_iteration(const hs_machine *machine, const hs_pass *pass, const hs_work *works,
                                int fill) {
    const int limit = hs_register_limit(machine, pass->shape.threads * pass->resident);
    const double crowding = (double)pass->shared_bytes * pass->resident / machine->shared_bytes;
    iteration mean = {
        .work = {.instructions = PACE_INSTRUCTIONS * (pass->shape.paced == HS_YES), .direct = works->direct}};
    const bool one_wave = hs_is_one_wave(machine, pass);
    /* Tiles that share their rims go at one speed, or lose more than they gain. */
    const bool abreast = pass->shape.threads > HS_WARP && !pass->direct;
    double taken = 0, total = 0;
    for (int v = 0; v < pass->variant_count; v++) {
        double share = 1;
        HS_EACH_AXIS(axis)
            share *= pass->variants[v].walls >> axis & 1 ? 1 : clear_share(pass, axis, fill);
        const bool slowest =
            v + 1 == pass->variant_count || pass->variants[v + 1].walls >> 2 > pass->variants[0].walls >> 2;
        share = one_wave ? v + 1 == pass->variant_count : abreast && !slowest ? 0 : share;
        const double weight = share > 0 || v ? fmax(0.03, share - taken) : 0,
                     spill = likely_spill(pass, &works[v], limit);
        mean.work.instructions += weight * (works[v].instructions + spill * (2.5 + 7 * crowding * crowding) /
                                                                        pass->variants[v].unroll);
        mean.work.arithmetic += weight * works[v].arithmetic;
        mean.work.moved += weight * works[v].moved;
        /* A tile of one warp has only its own registers to hide latency with. */
        const double tight = pass->shape.threads == HS_WARP && limit == HS_MOST_REGISTERS
                                 ? fmin(1, fmax(0, works[v].registers - 200) / 25)
                                 : 0;
        mean.stalling += weight * (1 + 0.14 * fmax(tight, fmin(1, spill / 32)));
        total += weight;
        taken = share;
    }
    /* Tiles of one warp with different code share a multiprocessor's cache of instructions. */
    mean.stalling *= (pass->shape.threads == HS_WARP && pass->variant_count > 1 ? 1.04 : 1) / total;
    return mean;
}

/* The iterations of a tile's march that a ramp saves, in effect. */
static double ramp_saving(const hs_pass *pass, const hs_pipeline *pipeline) {
    double saved = 0, all = 1e-9;
    for (int t = 0; !pass->direct && t < pass->task_count; t++)
        if (pass->tasks[t].sources && !pipeline->timings[t].idle) {
            const double cost = hs_stage_cost(pass->tasks[t].stage, pipeline->walls);
            saved += cost * (pipeline->timings[t].start - pipeline->first);
            all += cost;
        }
    /* With loads to registers, a ramp spills. */
    return pass->shape.rings > HS_RINGS_NONE ? 0.6 * saved / all : 0;
}

/* The planes that the chunks should divide evenly. */
static int64_t longest_range(const hs_pass *pass, hs_box share) {
    const hs_ranges ranges = hs_tile_ranges(pass, share, 2);
    int64_t longest = 1;
    for (int r = 0; r < HS_RANGES; r++)
        longest = hs_max(longest, ranges.to[r] - ranges.from[r]);
    return longest;
}

/* A launch whose blocks take so long to march. First its code must be fetched, and each block must work out
 * its addresses. */
static double launch_seconds(const hs_plan *plan, const hs_pass *pass, double blocks, double marching) {
    const hs_machine *machine = &plan->request.machine;
    const double each = 60 + pass->shape.threads * (pass->shape.rings > HS_RINGS_NONE ? 4.4 : 0.08);
    const double cycles =
        plan->upright ? 0 : ceil(blocks / machine->multiprocessors) * each + 0.9 * pass->instructions;
    const double seconds = marching + cycles / machine->clock +
                           (hs_machine_overlaps(machine) ? EARLY_LAUNCH_SECONDS : LAUNCH_SECONDS);
    return fmax(seconds, HOST_SECONDS + 0.01 * seconds);
}

/* The best chunk makes few waves of blocks, and few pipelines to fill. */
static void choose_chunk(const hs_plan *plan, hs_pass *pass, iteration it, double tiles, double planes,
                         double fill, double to_beat) {
    const hs_machine *machine = &plan->request.machine;
    const hs_box share = hs_plan_share(plan, pass);
    const double full = iteration_cycles(plan, pass, it, pass->resident) / machine->clock;
    const double wave = machine->multiprocessors * pass->resident;
    if (full * tiles * planes / wave >= to_beat)
        return;
    /* The blocks of a shell take up the room that those before them leave, but in 2D they are too few. */
    const bool joined =
        hs_machine_overlaps(machine) && hs_pass_is_part(pass) && plan->model->deck->grid.dimensions == 3;
    const bool may_ramp =
        pass->registers * 1.1 <= hs_register_limit(machine, pass->shape.threads * pass->resident) &&
        pass->variant_count == 1 && pass->shape.threads > HS_WARP;
    const double saving = may_ramp ? ramp_saving(pass, pass->variants) : 0;
    const int64_t range = longest_range(pass, share), forced = plan->request.forced_shape.chunk;
    const int64_t most = pass->taps == HS_TAPS_ALONE ? HS_WARP
                         : pass->shape.paced == HS_YES
                             ? hs_max(1, (int64_t)((1 << (HS_PACE_BITS - 1)) / wave))
                             : range;
    int best = 1;
    for (int64_t cuts = hs_ceil_div(range, most); cuts <= range; cuts += 1 + cuts / 24) {
        pass->shape.chunk = (int)(forced ? hs_min(forced, most) : hs_ceil_div(range, cuts));
        const double pieces = (double)hs_max(1, hs_tile_ranges(pass, share, 2).total);
        const double longest = (double)hs_min(pass->shape.chunk, range) + fill,
                     ramped = (longest - saving) * (1 + RAMP_COST);
        const double blocks = tiles * (planes + pieces * fill) / longest; /* as if all were as long */
        if (full * blocks / wave * fmin(longest, ramped) > fmin(to_beat, pass->seconds))
            break; /* more cuts only fill more pipelines */
        const double waves = joined && blocks > wave ? blocks / wave : floor(blocks / wave);
        const double rest = ceil((blocks - waves * wave) / machine->multiprocessors - 1e-9);
        const double last = rest > 0 ? iteration_cycles(plan, pass, it, rest) / machine->clock : 0;
        /* Blocks do not end together, which costs a part of one wave. */
        const double seconds =
            launch_seconds(plan, pass, blocks,
                           (waves * full + last + 0.135 * (waves ? full : last)) * fmin(longest, ramped));
        if (seconds < pass->seconds) {
            pass->seconds = seconds;
            pass->ramped = ramped < longest;
            best = pass->shape.chunk;
        }
    }
    pass->shape.chunk = best;
    pass->pace = pass->shape.paced == HS_YES ? (int)fmin(1e5, 1e9 * full) + 1 : 0;
}

void hs_time_pass(const hs_plan *plan, hs_pass *pass, const hs_work *works, double to_beat) {
    const hs_pipeline *pipeline = &pass->variants[0];
    const hs_box share = hs_plan_share(plan, pass);
    const int overrun = hs_pipeline_meets(pass, pipeline) ? 1 : pipeline->unroll / 2;
    const int fill = pass->direct ? 1 + FINISH_PLANES * pass->reduction_count
                                  : pipeline->last - pipeline->first + overrun * (!plan->upright) +
                                        FINISH_PLANES * pass->reduction_count / pass->task_count;
    double lengths[HS_AXES] = {}, tiles = 1;
    pass->shape.chunk = 1;
    HS_EACH_AXIS(axis) {
        const hs_ranges ranges = hs_tile_ranges(pass, share, axis);
        for (int r = 0; r < HS_RANGES; r++)
            lengths[axis] += (double)(ranges.to[r] - ranges.from[r]);
        lengths[axis] = fmax(1, lengths[axis] / (axis < 2 ? (double)hs_max(1, ranges.total) : 1));
        tiles *= axis < 2 ? (double)hs_max(1, ranges.total) : 1;
    }
    iteration it = mean_iteration(&plan->request.machine, pass, works, fill);
    it.bytes = count_bytes(plan, pass, lengths, works->direct);
    pass->seconds = INFINITY;
    choose_chunk(plan, pass, it, tiles, lengths[2], 0.8 * fill - 0.4 * pass->direct, to_beat);
}
