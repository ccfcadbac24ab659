/* Which buffer holds which array. */
#include "plan/planner.h"

#include <limits.h>

void hs_variable_slots(const hs_graph *graph, hs_box **holes, int *slot_count, hs_arena *arena) {
    for (int v = 0; v < graph->variable_count; v++)
        HS_PUSH(arena, *holes, *slot_count, graph->stages[v].hole);
}

/* For each array, the number of passes that it must outlast. */
static const int *find_lifetimes(const hs_program *program, hs_arena *arena) {
    int *lasts = HS_NEW(arena, int, program->array_count);
    for (int p = 0; p < program->pass_count; p++)
        for (int t = 0; t < program->passes[p].task_count; t++)
            if (program->passes[p].tasks[t].array >= 0)
                lasts[program->passes[p].tasks[t].array] =
                    program->passes[p].tasks[t].stage->shown ? INT_MAX : p + 1;
    for (int v = 0; v < program->graph->variable_count; v++)
        if (program->results[v] >= 0)
            lasts[program->results[v]] = INT_MAX;
    return lasts;
}

void hs_assign_slots(hs_program *program, hs_box **holes, int *slot_count, hs_arena *arena) {
    const int *lasts = find_lifetimes(program, arena);
    int *taken_until = HS_NEW(arena, int, *slot_count + program->array_count);
    for (int v = 0; v < program->graph->variable_count; v++) {
        program->arrays[v].slot = v;
        taken_until[v] = lasts[v];
    }
    for (int p = 0; p < program->pass_count; p++)
        for (hs_task *task = program->passes[p].tasks;
             task < program->passes[p].tasks + program->passes[p].task_count; task++) {
            if (hs_task_stores(task)) {
                int slot = 0;
                while (slot < *slot_count &&
                       (taken_until[slot] > p || !hs_box_equal((*holes)[slot], task->stage->hole)))
                    slot++;
                if (slot == *slot_count)
                    HS_PUSH(arena, *holes, *slot_count, task->stage->hole);
                program->arrays[task->array].slot = slot;
                taken_until[slot] = lasts[task->array];
            }
            task->slot = task->array < 0 ? -1 : program->arrays[task->array].slot;
        }
}

/* Each variable takes its result's buffer, and the other slots share out what is left. */
void hs_find_renaming(const hs_plan *plan, hs_program *program, hs_arena *arena) {
    bool *taken = HS_NEW(arena, bool, plan->slot_count);
    int *from = program->renaming = HS_NEW(arena, int, plan->slot_count);
    for (int slot = 0; slot < plan->slot_count; slot++) {
        const bool has_result = slot < program->graph->variable_count && program->results[slot] >= 0;
        from[slot] = has_result ? program->arrays[program->results[slot]].slot : -1;
        if (has_result)
            taken[from[slot]] = true;
    }
    for (int slot = 0; slot < plan->slot_count; slot++)
        for (int other = 0; from[slot] < 0 && other < plan->slot_count; other++)
            if (!taken[other] && hs_box_equal(plan->holes[other], plan->holes[slot])) {
                from[slot] = other;
                taken[other] = true;
            }
}
