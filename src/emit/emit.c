#include "emit/printer.h"

/* The deck's tables that some passes use. */
static void print_tables(const hs_plan *plan, const hs_pass *const *passes, int count, hs_text *text) {
    const hs_deck *deck = plan->model->deck;
    bool *printed = HS_NEW(text->arena, bool, deck->table_count);
    for (int p = 0; p < count; p++)
        for (const hs_task *task = passes[p]->tasks; task < passes[p]->tasks + passes[p]->task_count; task++)
            for (int i = 0; task->sources && i < task->stage->code.count; i++) {
                const hs_instruction *in = &task->stage->code.items[i];
                if (in->op != HS_OP_TABLE || in->dial || printed[in->index])
                    continue;
                printed[in->index] = true;
                const hs_table *table = &deck->tables[in->index];
                const int word = passes[p]->graph->word;
                hs_text_line(text, "%s const %s hs_table_%d[] = {",
                             plan->request.machine.gpu ? "__device__" : "static", hs_type_name(word),
                             in->index);
                for (const double *row = table->rows; row < table->rows + 2 * table->count; row += 2)
                    hs_text_line(text, "%s, %s,", hs_print_number(text->arena, row[0], word),
                                 hs_print_number(text->arena, row[1], word));
                hs_text_line(text, "};");
            }
}

static void print_passes(const hs_plan *plan, const hs_pass *const *passes, int count, int first_number,
                         hs_text *text) {
    hs_text_add(text, "%s", plan->request.machine.gpu ? hs_cuda_prelude : hs_cpu_prelude);
    print_tables(plan, passes, count, text);
    for (int p = 0; p < count; p++)
        if (plan->request.machine.gpu)
            hs_print_cuda_pass(plan, passes[p], first_number + p, text);
        else
            hs_print_c_pass(plan, passes[p],
                            first_number ? hs_arena_format(text->arena, "pass%d_", first_number + p) : "",
                            text);
}

void hs_emit_module(const hs_plan *plan, const hs_pass *pass, hs_text *text) {
    print_passes(plan, &pass, 1, 0, text);
}

void hs_emit_step(const hs_plan *plan, hs_text *text) {
    const hs_pass **passes = nullptr;
    int count = 0;
    for (int graph = HS_GRAPH_STEP; graph < plan->model->graph_count; graph++)
        for (int p = 0; p < plan->routines[graph].programs->pass_count; p++) {
            const hs_pass *pass = &plan->routines[graph].programs->passes[p];
            for (int part = 0; part <= pass->shell_count; part++)
                HS_PUSH(text->arena, passes, count, plan->passes[pass->id + part]);
        }
    print_passes(plan, passes, count, 1, text);
}

void hs_emit_scan(hs_text *text) {
    hs_text_add(text, "%s", hs_scan_module);
}
