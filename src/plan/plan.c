/* Chooses how many steps a pass takes, and puts the plan together. */
#include "plan/planner.h"

#include "base/files.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

constexpr double PAST_THE_BEST = 1.12;

hs_status hs_request_force(hs_request *request, const char *choices, hs_error *error) {
    hs_shape *shape = &request->forced_shape;
    const struct {
        const char *name;
        int *value;
    } keys[] = {{"steps", &request->forced_steps},
                {"cells", &shape->cells},
                {"rows", &shape->rows},
                {"lanes", &shape->lanes},
                {"threads", &shape->threads},
                {"prefetch", &shape->prefetch},
                {"chunk", &shape->chunk},
                {"rings", &shape->rings},
                {"keep", &shape->keep},
                {"paced", &shape->paced},
                {"eager", &shape->eager},
                {"shell", &request->forced_shell},
                {"turned", &request->forced_turned},
                {"sorted", &request->forced_sorted},
                {"spans", &request->forced_spans},
                {"across", &request->forced_across},
                {"rounds", &request->forced_rounds}};
    for (const char *at = choices; *at;) {
        const size_t length = strcspn(at, "=");
        hs_path names = {""};
        int *forced = nullptr;
        for (int i = 0; i < HS_COUNT(keys); i++) {
            names = hs_path_format("%s%s, ", names.chars, keys[i].name);
            if (at[length] && strlen(keys[i].name) == length && strncmp(at, keys[i].name, length) == 0)
                forced = keys[i].value;
        }
        char *end = nullptr;
        const long value = forced ? strtol(at + length + 1, &end, 10) : 0;
        if (value < 1 || value > 1 << 20 || (*end && *end != ','))
            return hs_fail(error, HS_BAD_INPUT,
                           "cannot read the schedule '%s': expected counts of %sas in steps=4,cells=2",
                           choices, names.chars);
        *forced = (int)value;
        at = end + (*end == ',');
    }
    return HS_OK;
}

/* A reduction, but for a repeat's condition, must end before the next step starts. So must the step's
 * other graphs, and the working out of a dt that changes. */
static bool may_fuse(const hs_plan *plan, const hs_graph *graph) {
    const hs_model *model = plan->model;
    bool fuses =
        graph->loop || (graph == &model->graphs[HS_GRAPH_STEP] && model->graph_count == HS_GRAPH_STEP + 1 &&
                        (!model->deck->adaptive_dt || model->steady_dt));
    for (int s = 0; s < graph->stage_count; s++)
        fuses &= !hs_stage_reduces(&graph->stages[s]) || graph->stages[s].for_test;
    return fuses && !plan->request.plain;
}

/* The estimated time of each number of fused steps. Gives the most that fit. */
static int time_programs(const hs_plan *plan, const hs_graph *graph, int64_t stretch, double *seconds,
                         const hs_arena *arena) {
    const int forced = plan->request.forced_steps;
    const int64_t most =
        hs_min(hs_min(HS_MOST_FUSED_STEPS, HS_MOST_UNIFORMS / hs_max(1, graph->uniform_count)),
               forced ? forced : stretch);
    double quickest = seconds[1]; /* for a step */
    for (int steps = 2; steps <= most; steps++) {
        hs_arena scratch = {.escape = arena->escape};
        seconds[steps] = hs_program_make(plan, graph, steps, false, HS_CUT_NOWHERE, &scratch).seconds;
        hs_arena_free(&scratch);
        if (isinf(seconds[steps]))
            return steps - 1;
        quickest = fmin(quickest, seconds[steps] / steps);
        if (!forced && seconds[steps] / steps > PAST_THE_BEST * quickest)
            return steps;
    }
    return (int)most;
}

static void add_program(const hs_plan *plan, const hs_graph *graph, int steps, bool tested,
                        hs_routine *routine, hs_arena *arena) {
    const hs_program program = hs_program_make(plan, graph, steps, tested,
                                               plan->request.plain ? HS_CUT_KERNELS
                                               : steps > 1         ? HS_CUT_NOWHERE
                                                                   : HS_CUT_FASTEST,
                                               arena);
    if (isfinite(program.seconds) || steps == 1)
        HS_PUSH(arena, routine->programs, routine->count, program);
}

/* The last steps before a row of the history may as well work it out, if a pass of its own would be felt. */
static void add_recording_program(const hs_plan *plan, const hs_graph *graph, int steps,
                                  const double *seconds, hs_routine *routine, hs_arena *arena) {
    const double apart = plan->routines[HS_GRAPH_HISTORY].programs->seconds;
    const double between = seconds[steps] / steps * (double)plan->model->deck->history.cadence.every;
    if (!plan->request.machine.gpu || (apart < 0.01 * between && !plan->request.forced_steps))
        return;
    const hs_program program = hs_program_make(plan, graph, steps, true, HS_CUT_NOWHERE, arena);
    if (program.seconds < (plan->request.forced_steps ? INFINITY : seconds[steps] + apart))
        HS_PUSH(arena, routine->programs, routine->count, program);
}

/* A stretch that is no multiple of `steps` ends with some passes of one step less, if it is long enough,
 * since a much shorter one would be bound by bandwidth. */
static int last_pass(int64_t stretch, int steps) {
    const int rest = (int)(stretch % steps);
    return !rest ? steps : stretch >= (steps - rest) * (steps - 1) ? steps - 1 : rest;
}

static double stretch_seconds(int64_t stretch, int steps, const double *seconds) {
    const int64_t passes = hs_ceil_div(stretch, steps), last = last_pass(stretch, steps),
                  shorter = last < steps ? (passes * steps - stretch) / (steps - last) : 0;
    return (double)(passes - shorter) * seconds[steps] + (double)shorter * seconds[last];
}

/* The programs of several steps: the best for the commonest stretch, and those for what it leaves. A
 * stretch of rounds ends with one that is tested. False if no two steps fit in a pass at a fair speed. */
static bool add_fused_programs(const hs_plan *plan, const hs_graph *graph, double one_step,
                               hs_routine *routine, hs_arena *arena) {
    const hs_repeat *repeat = graph->loop ? graph->loop->repeat : nullptr;
    const int64_t rounds[HS_COUNT(plan->request.stretches)] = {
        !repeat         ? 0
        : repeat->until ? hs_min(repeat->check_every, repeat->rounds)
                        : repeat->rounds};
    const int64_t *stretches = repeat ? rounds : plan->request.stretches;
    const int64_t stretch = stretches[0] ? stretches[0] : HS_MOST_STEPS;
    double seconds[HS_MOST_FUSED_STEPS + 1] = {0, one_step}, least = INFINITY;
    const int most = time_programs(plan, graph, stretch, seconds, arena);
    int best = 1;
    for (int steps = 1; steps <= most; steps++) {
        const double total = stretch_seconds(stretch, steps, seconds);
        if (total < least || plan->request.forced_steps) {
            least = total;
            best = steps;
        }
    }
    for (int steps = best; steps > 1; steps--) {
        const bool tested = repeat && repeat->until && steps == last_pass(stretch, best);
        bool wanted = steps == best && (!tested || stretch > best);
        for (int i = 0; i < HS_COUNT(rounds); i++)
            wanted |= steps < best && last_pass(stretches[i], best) == steps &&
                      !(tested && stretch % best == steps) && seconds[steps] < steps * one_step;
        if (wanted)
            add_program(plan, graph, steps, false, routine, arena);
        if (tested)
            add_program(plan, graph, steps, true, routine, arena);
    }
    if (!repeat && plan->model->step_has_history && best > 1)
        add_recording_program(plan, graph, last_pass(stretch, best), seconds, routine, arena);
    return most > 1 && seconds[2] < 2.5 * one_step;
}

static hs_routine make_routine(const hs_plan *plan, int role, hs_arena *arena) {
    const hs_graph *graph = &plan->model->graphs[role];
    const hs_cutting cutting = role == HS_GRAPH_HOLD                             ? HS_CUT_STAGES
                               : role == HS_GRAPH_INITIAL || plan->request.plain ? HS_CUT_KERNELS
                                                                                 : HS_CUT_FASTEST;
    hs_routine routine = {};
    hs_program single = {.seconds = INFINITY};
    bool roomy = false; /* two steps fit in a pass, so one would gain nothing by a cut */
    if (may_fuse(plan, graph)) {
        single = hs_program_make(plan, graph, 1, false, HS_CUT_NOWHERE, arena);
        roomy = isfinite(single.seconds) && add_fused_programs(plan, graph, single.seconds, &routine, arena);
    }
    if (!roomy)
        single = hs_program_make(plan, graph, 1, false, cutting, arena);
    HS_PUSH(arena, routine.programs, routine.count, single);
    if (graph->loop && graph->loop->repeat->until)
        add_program(plan, graph, 1, true, &routine, arena);
    return routine;
}

const hs_program *hs_plan_program(const hs_plan *plan, int graph, int64_t steps, bool tested) {
    const hs_routine *routine = &plan->routines[graph];
    const int64_t longest = routine->programs->steps;
    for (int p = 1; p < routine->count && !tested && steps < longest * (longest - 1); p++)
        if (routine->programs[p].steps == longest - 1 && steps % (longest - 1) == 0)
            steps = longest - 1;
    for (const hs_program *program = routine->programs; program < routine->programs + routine->count;
         program++)
        if (program->steps <= steps && program->tested == tested)
            return program;
    return nullptr;
}

static hs_status add_passes(hs_plan *plan, hs_program *program, hs_arena *arena, hs_error *error) {
    if (isinf(program->seconds))
        return hs_fail(error, HS_BAD_INPUT,
                       "a statement reads too many values too far away to fit in a tile; give part of it a "
                       "field of its own");
    hs_assign_slots(program, &plan->holes, &plan->slot_count, arena);
    for (int i = 0; i < program->pass_count; i++) {
        hs_pass *pass = &program->passes[i];
        plan->most_reductions = (int)hs_max(plan->most_reductions, pass->reduction_count);
        for (int part = 0; part <= pass->shell_count; part++) {
            hs_pass *added = part ? &pass->shell[part - 1] : pass;
            added->id = plan->pass_count;
            HS_PUSH(arena, plan->passes, plan->pass_count, added);
        }
    }
    return HS_OK;
}

static void add_rivals(hs_plan *plan, const hs_program *program, hs_arena *arena) {
    for (const hs_pass *whole = program->passes; whole && whole < program->passes + program->pass_count;
         whole++)
        for (int id = whole->id; id <= whole->id + whole->shell_count; id++) {
            hs_pass *pass = plan->passes[id];
            hs_find_rivals(plan, pass, arena);
            for (int r = 0; r < pass->rival_count; r++) {
                pass->rivals[r].id = plan->pass_count;
                HS_PUSH(arena, plan->passes, plan->pass_count, &pass->rivals[r]);
            }
            plan->rival_count += pass->rival_count;
        }
}

hs_status hs_plan_make(const hs_model *model, const hs_request *request, hs_arena *arena,
                       const hs_plan **made, hs_error *error) {
    hs_plan *plan = HS_NEW(arena, hs_plan, 1);
    *plan = (hs_plan){
        .model = model, .request = *request, .routines = HS_NEW(arena, hs_routine, model->graph_count)};
    HS_TRY(hs_plan_choose_pieces(plan, error));
    hs_variable_slots(model->graphs, &plan->holes, &plan->slot_count, arena);
    for (int g = 0; g < model->graph_count; g++) {
        hs_routine *routine = &plan->routines[g];
        *routine = make_routine(plan, g, arena);
        for (int p = 0; p < routine->count; p++) {
            HS_TRY(add_passes(plan, &routine->programs[p], arena, error));
            HS_PUSH(arena, plan->programs, plan->program_count, &routine->programs[p]);
        }
    }
    for (int p = 0; p < plan->program_count; p++)
        hs_find_renaming(plan, plan->programs[p], arena);
    hs_plan_split(plan, arena);
    for (int g = HS_GRAPH_STEP; request->rivals && g < model->graph_count; g++)
        add_rivals(plan, plan->routines[g].programs, arena);
    *made = plan;
    return HS_OK;
}
