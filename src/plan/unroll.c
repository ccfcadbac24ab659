#include "plan/planner.h"

#include <limits.h>

static int add_instance(hs_unrolled *unrolled, const hs_stage *stage, int substep, const int *current,
                        hs_arena *arena) {
    int *sources = HS_NEW(arena, int, stage->read_count);
    const int after = stage->after ? current[stage->after] : 0;
    int depth = after ? unrolled->instances[after].depth + 1 : 0;
    for (int r = 0; r < stage->read_count; r++) {
        sources[r] = current[stage->reads[r].stage];
        depth = (int)hs_max(depth, unrolled->instances[sources[r]].depth + hs_read_moves(&stage->reads[r]));
    }
    /* A stage knows only the last reduction that it needs, so none may overtake another. */
    if (hs_stage_reduces(stage))
        depth = unrolled->reduction_depth = (int)hs_max(depth, unrolled->reduction_depth);
    unrolled->instances[unrolled->count] = (hs_instance){stage, substep, sources, after, depth, -1};
    return unrolled->count++;
}

static bool may_rename(const hs_graph *graph, const hs_stage *stage) {
    return !stage->shown && hs_stage_copies(stage) &&
           hs_box_equal(stage->hole, graph->stages[stage->reads[0].stage].hole);
}

/* Two variables cannot leave in one buffer, so where renaming would have it so, one is copied after all. */
static void claim_results(hs_unrolled *unrolled, const int *current, hs_arena *arena) {
    const hs_graph *graph = unrolled->graph;
    for (int copies = 0; copies < 2; copies++)
        for (int v = 0; v < unrolled->variable_count; v++) {
            int *result = &unrolled->results[v];
            if (*result < 0 || hs_stage_copies(&graph->stages[graph->results[v]]) != copies)
                continue;
            if (unrolled->instances[*result].last_reader == INT_MAX)
                *result = add_instance(unrolled, &graph->stages[graph->results[v]], unrolled->steps - 1,
                                       current, arena);
            unrolled->instances[*result].last_reader = INT_MAX;
        }
}

static void note_readers(hs_unrolled *unrolled) {
    for (int i = unrolled->count - 1; i >= 0; i--) {
        const hs_instance *reader = &unrolled->instances[i];
        for (int r = 0; reader->last_reader >= 0 && r < reader->stage->read_count; r++) {
            int *last = &unrolled->instances[reader->sources[r]].last_reader;
            *last = (int)hs_max(*last, i);
        }
    }
}

/* Keeps the instances that `order` lists, each of which must come after its sources. */
static hs_unrolled reorder(const hs_unrolled *unrolled, const int *order, int count, hs_arena *arena) {
    hs_unrolled made = *unrolled;
    int *moved = HS_NEW(arena, int, unrolled->count);
    made.instances = HS_NEW(arena, hs_instance, count);
    made.results = HS_NEW(arena, int, unrolled->variable_count);
    for (made.count = 0; made.count < count; made.count++) {
        const hs_instance *old = &unrolled->instances[order[made.count]];
        hs_instance *instance = &made.instances[made.count];
        *instance = *old;
        instance->sources = HS_NEW(arena, int, old->stage->read_count);
        for (int r = 0; r < old->stage->read_count; r++)
            instance->sources[r] = moved[old->sources[r]];
        instance->after = moved[old->after];
        instance->last_reader = old->last_reader == INT_MAX ? INT_MAX : old->stage->sink ? made.count : -1;
        moved[order[made.count]] = made.count;
    }
    for (int v = 0; v < unrolled->variable_count; v++)
        made.results[v] = unrolled->results[v] < 0 ? -1 : moved[unrolled->results[v]];
    note_readers(&made);
    return made;
}

/* Drops what nothing reads, such as a diagnostic field in all steps but the last. */
static hs_unrolled compact(const hs_unrolled *unrolled, hs_arena *arena) {
    int *order = HS_NEW(arena, int, unrolled->count), count = 0;
    for (int i = 0; i < unrolled->count; i++)
        if (unrolled->instances[i].last_reader >= 0 || i < unrolled->variable_count)
            order[count++] = i;
    return reorder(unrolled, order, count, arena);
}

hs_unrolled hs_unrolled_by_depth(const hs_unrolled *unrolled, hs_arena *arena) {
    int *order = HS_NEW(arena, int, unrolled->count), count = 0;
    for (int depth = 0; count < unrolled->count; depth++)
        for (int i = 0; i < unrolled->count; i++)
            if (unrolled->instances[i].depth == depth)
                order[count++] = i;
    hs_unrolled sorted = reorder(unrolled, order, count, arena);
    sorted.layered = true;
    return sorted;
}

hs_unrolled hs_unroll(const hs_graph *graph, int steps, bool tested, bool rename, hs_arena *arena) {
    const int variables = graph->variable_count;
    hs_unrolled unrolled = {.graph = graph,
                            .steps = steps,
                            .tested = tested,
                            .variable_count = variables,
                            .instances = HS_NEW(arena, hs_instance, variables + steps * graph->stage_count),
                            .results = HS_NEW(arena, int, variables)};
    int *current = HS_NEW(arena, int, graph->stage_count);
    for (int v = 0; v < variables; v++)
        unrolled.results[v] = add_instance(&unrolled, &graph->stages[v], 0, current, arena);
    for (int substep = 0; substep < steps; substep++) {
        for (int s = 0; s < graph->stage_count; s++) {
            const hs_stage *stage = &graph->stages[s];
            current[s] = s < variables ? unrolled.results[s]
                         : rename && may_rename(graph, stage)
                             ? current[stage->reads[0].stage]
                             : add_instance(&unrolled, stage, substep, current, arena);
            if (stage->sink && (!stage->for_test || (tested && substep == steps - 1)))
                unrolled.instances[current[s]].last_reader = current[s];
            if (stage->shown)
                unrolled.instances[current[s]].last_reader = INT_MAX;
        }
        for (int v = 0; v < variables; v++)
            unrolled.results[v] = graph->results[v] < 0 ? -1 : current[graph->results[v]];
    }
    claim_results(&unrolled, current, arena);
    note_readers(&unrolled);
    return compact(&unrolled, arena);
}

hs_pass hs_pass_gather(const hs_unrolled *unrolled, int first, int end, hs_arena *arena) {
    int64_t most = 0; /* a task for each instance, and for each source */
    for (int i = first; i < end; i++)
        most += 1 + unrolled->instances[i].stage->read_count;
    hs_pass pass = {.graph = unrolled->graph,
                    .steps = unrolled->steps,
                    .tasks = HS_NEW(arena, hs_task, hs_min(most, end))};
    int *task_of = HS_NEW(arena, int, end); /* counts from 1 */
    for (int i = first; i < end; i++) {
        const hs_instance *instance = &unrolled->instances[i];
        int *sources = HS_NEW(arena, int, instance->stage->read_count);
        for (int r = 0; r < instance->stage->read_count; r++) {
            const int source = instance->sources[r];
            if (!task_of[source]) {
                pass.tasks[pass.task_count++] = (hs_task){.stage = unrolled->instances[source].stage,
                                                          .substep = instance->substep,
                                                          .array = source};
                task_of[source] = pass.task_count;
            }
            sources[r] = task_of[source] - 1;
            pass.tasks[sources[r]].lasting |= source < unrolled->variable_count &&
                                              unrolled->results[source] == source &&
                                              pass.tasks[sources[r]].substep != instance->substep;
        }
        const bool stored = instance->last_reader >= end;
        pass.tasks[pass.task_count++] = (hs_task){.stage = instance->stage,
                                                  .substep = instance->substep,
                                                  .sources = sources,
                                                  .array = stored ? i : -1};
        task_of[i] = pass.task_count;
        pass.reduction_count += hs_stage_reduces(instance->stage);
        if (stored || instance->stage->sink)
            pass.box = hs_box_hull(pass.box, instance->stage->box);
    }
    pass.region = pass.box;
    return pass;
}
