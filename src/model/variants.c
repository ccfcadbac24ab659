#include "model/variants.h"

/* What is known of a value in one variant. */
typedef struct {
    bool constant;
    double number;
    hs_walls varies; /* along these axes */
    int last_use;
} fact;

static bool is_logic(hs_op op) {
    return op >= HS_OP_LT && op <= HS_OP_NOT;
}

static hs_walls varies_by_itself(const hs_instruction *in) {
    if (in->op == HS_OP_READ || in->op == HS_OP_RANDOM)
        return HS_ALL_WALLS;
    const bool placed =
        in->op == HS_OP_COORDINATE || in->op == HS_OP_INDEX || in->op == HS_OP_IS || in->op == HS_OP_AT;
    return (hs_walls)placed << in->axis;
}

/* Only logic is worked out here, since it rounds nothing. */
static fact deduce(hs_instruction *in, hs_walls walls, int word, const fact *facts) {
    const fact *first = &facts[in->args[0]];
    const int passed = in->op == HS_OP_AT                         ? !(walls >> in->axis & 1)
                       : in->op == HS_OP_WHERE && first->constant ? 1 + (first->number == 0)
                                                                  : 0;
    if (passed) {
        in->passes[passed - 1] |= 1U << walls;
        return facts[in->args[passed]];
    }
    if (in->op == HS_OP_CONSTANT)
        return (fact){.constant = true, .number = hs_as_stored(in->number, word)};
    fact result = {.constant = is_logic(in->op), .varies = varies_by_itself(in)};
    double numbers[HS_MOST_OPERANDS] = {};
    for (int k = 0; k < hs_ops[in->op].operands; k++) {
        result.constant &= facts[in->args[k]].constant;
        result.varies |= facts[in->args[k]].varies;
        numbers[k] = facts[in->args[k]].number;
    }
    result.number = result.constant ? hs_op_apply(in->op, numbers) : 0;
    return result;
}

static void mark_needed(hs_stage *stage, hs_walls walls, fact *facts) {
    hs_instruction *code = stage->code.items;
    code[stage->result].variants |= 1U << walls;
    for (int i = stage->code.count - 1; i >= 0; i--) {
        const int passed = hs_instruction_passes(&code[i], walls);
        if (!hs_variant_needs(code[i].variants, walls))
            continue;
        for (int k = 0; k < hs_ops[code[i].op].operands; k++)
            if (!passed || k == passed) {
                code[code[i].args[k]].variants |= 1U << walls;
                facts[code[i].args[k]].last_use = (int)hs_max(facts[code[i].args[k]].last_use, i);
            }
        if (code[i].op == HS_OP_READ)
            stage->reads[code[i].index].variants = code[i].variants;
    }
}

static bool marches(const fact *value) {
    return value->varies >> (HS_AXES - 1);
}

static bool straddles(const hs_stage *stage, const hs_instruction *in) {
    const hs_instruction *a = &stage->code.items[in->args[0]], *b = &stage->code.items[in->args[1]];
    return hs_ops[in->op].operands == 2 && in->op != HS_OP_AT && a->op == HS_OP_READ && b->op == HS_OP_READ &&
           stage->reads[a->index].offset[2] != stage->reads[b->index].offset[2];
}

/* What is the same in every plane is worked out before a tile's march, and then kept. */
static hs_weight weigh(const hs_stage *stage, hs_walls walls, const fact *facts, int *freed) {
    hs_weight weight = {};
    for (int i = 0, alive = 0; i < stage->code.count; i++) {
        const hs_instruction *in = &stage->code.items[i];
        const fact *own = &facts[i];
        alive -= freed[i];
        freed[i] = 0;
        if (!hs_instruction_runs(in, walls))
            continue;
        weight.invariants += own->varies && !marches(own) && marches(&facts[own->last_use]);
        if (!marches(own) || in->op == HS_OP_READ)
            continue;
        weight.instructions += hs_ops[in->op].cost;
        weight.cases[in->axis] += in->op == HS_OP_AT && in->test == HS_AT_INDEX ? hs_ops[in->op].cost : 0;
        weight.straddles |= straddles(stage, in);
        if (own->last_use > i) {
            weight.values = (int)hs_max(weight.values, ++alive);
            freed[own->last_use]++;
        }
    }
    return weight;
}

void hs_stage_find_variants(hs_stage *stage, int word, hs_arena *arena) {
    fact *facts = HS_NEW(arena, fact, stage->code.count);
    int *freed = HS_NEW(arena, int, stage->code.count);
    for (hs_walls walls = 0; walls <= HS_ALL_WALLS; walls++) {
        for (int i = 0; i < stage->code.count; i++)
            facts[i] = deduce(&stage->code.items[i], walls, word, facts);
        mark_needed(stage, walls, facts);
        stage->weights[walls] = weigh(stage, walls, facts, freed);
    }
}

/* One more than the operand that goes into such an instruction, or 0. */
static int approximated(hs_op op) {
    return op == HS_OP_DIV
               ? 2
               : op == HS_OP_INVERSE || op == HS_OP_POW || (op >= HS_OP_SQRT && op < HS_ARITHMETIC_COUNT);
}

/* Whether a compiler may know the stage's value, given those of which that is so already. A case at a wall is
 * never known to be taken. */
static bool veil_stage(hs_stage *stage, const bool *stages, bool *known) {
    for (int i = 0; i < stage->code.count; i++) {
        hs_instruction *in = &stage->code.items[i];
        const int *args = in->args, operand = approximated(in->op);
        known[i] = in->op < HS_ARITHMETIC_COUNT || in->op == HS_OP_CONSTANT || in->op == HS_OP_TABLE;
        for (int k = 0; k < hs_ops[in->op].operands; k++)
            known[i] &= known[args[k]];
        if (in->op == HS_OP_READ || in->op == HS_OP_AT)
            known[i] = in->op == HS_OP_AT ? known[args[1]] : stages[stage->reads[in->index].stage];
        if (in->op == HS_OP_WHERE)
            known[i] = known[args[0]] + known[args[1]] + known[args[2]] >= 2;
        if (in->op == HS_OP_AND || in->op == HS_OP_OR)
            known[i] = known[args[0]] || known[args[1]];
        in->veiled = operand && known[args[operand - 1]] ? operand : 0;
    }
    return !hs_box_empty(stage->hole) || (stage->code.count && known[stage->result]);
}

/* A pass may take several steps, so what is known goes round from the results to the variables. */
void hs_graph_find_veils(hs_graph *graph, hs_arena *arena) {
    int64_t longest = 0;
    for (int s = 0; s < graph->stage_count; s++)
        longest = hs_max(longest, graph->stages[s].code.count);
    bool *stages = HS_NEW(arena, bool, graph->stage_count), *known = HS_NEW(arena, bool, longest);
    for (bool again = true; again;) {
        again = false;
        for (int s = 0; s < graph->stage_count; s++)
            stages[s] |= veil_stage(&graph->stages[s], stages, known);
        for (int v = 0; v < graph->variable_count; v++)
            if (graph->results[v] >= 0 && stages[graph->results[v]] && !stages[v])
                again = stages[v] = true;
    }
}
