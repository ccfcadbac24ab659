#include "model/general.h"

#include <math.h>
#include <xxhash.h>

/* From CUDA 12.1 on, a kernel's parameters have 32 KiB. What does not fit stays in the code. */
enum { MOST_DIAL_BYTES = 16 << 10 };

/* A dial for each use keeps apart two numbers that only happen to be equal. A step's stage with more uses
 * than this would pay for that in speed. */
enum { FEW_USES = 48 };

typedef struct {
    hs_graph *graph;
    const hs_code *old;
    hs_code code;
    int *
        moved; /* by old instruction, one more than its new number; 0 for a constant that is not in use yet */
    bool by_use;
    hs_arena *arena;
} rewriter;

static bool has_room(const hs_graph *graph) {
    return graph->dials.number_count * graph->word + graph->dials.whole_count * (int)sizeof(int64_t) <
           MOST_DIAL_BYTES;
}

static int add_whole(rewriter *r, int64_t whole) {
    HS_PUSH(r->arena, r->graph->dials.wholes, r->graph->dials.whole_count, whole);
    return r->graph->dials.whole_count;
}

/* Compilers gain much from 0 and 1, which mostly come of the form of a statement. A source's weight may be
 * either by chance. */
static int take_operand(rewriter *r, int operand, bool weight) {
    hs_instruction in = r->old->items[operand];
    const bool dialled = weight || (in.number != 0 && fabs(in.number) != 1);
    const bool own = weight || (dialled && r->by_use);
    if (in.op != HS_OP_CONSTANT || (r->moved[operand] && !own))
        return r->moved[operand] - 1;
    if (dialled && has_room(r->graph)) {
        HS_PUSH(r->arena, r->graph->dials.numbers, r->graph->dials.number_count, in.number);
        in.dial = r->graph->dials.number_count;
        in.number = 0;
    }
    in.variants = ~0U;
    HS_PUSH(r->arena, r->code.items, r->code.count, in);
    r->moved[operand] = own ? r->moved[operand] : r->code.count;
    return r->code.count - 1;
}

static int table_dial(rewriter *r, const hs_deck *deck, int table) {
    hs_dials *dials = &r->graph->dials;
    for (int i = 0; i < dials->table_count; i++)
        if (dials->tables[i].table == table)
            return dials->tables[i].dial + 1;
    HS_PUSH(r->arena, dials->tables, dials->table_count, (hs_table_dial){table, dials->whole_count});
    add_whole(r, 0);
    return add_whole(r, deck->tables[table].count) - 1;
}

static int count_uses(const hs_code *code) {
    int uses = 0;
    for (const hs_instruction *in = code->items; in < code->items + code->count; in++)
        for (int k = 0; k < hs_ops[in->op].operands; k++)
            uses += code->items[in->args[k]].op == HS_OP_CONSTANT;
    return uses;
}

/* Constants move to just before their uses, so that where they stand does not depend on their values. */
static void generalise(const hs_deck *deck, hs_graph *graph, hs_stage *stage, bool stepping,
                       hs_arena *arena) {
    rewriter r = {.graph = graph,
                  .old = &stage->code,
                  .moved = HS_NEW(arena, int, stage->code.count),
                  .by_use = !stepping || count_uses(&stage->code) <= FEW_USES,
                  .arena = arena};
    for (int i = 0; i < stage->code.count; i++) {
        hs_instruction in = stage->code.items[i];
        if (in.op == HS_OP_CONSTANT)
            continue;
        const bool share = in.op == HS_OP_WHERE && stage->code.items[in.args[0]].op == HS_OP_IS;
        for (int k = 0; k < hs_ops[in.op].operands; k++)
            in.args[k] = take_operand(&r, in.args[k], share && k == 1);
        if (in.op == HS_OP_TABLE) {
            in.dial = table_dial(&r, deck, in.index);
        } else if (in.op == HS_OP_IS && has_room(graph)) {
            in.dial = add_whole(&r, in.index);
            in.index = 0;
        } else if (in.op == HS_OP_RANDOM && has_room(graph)) {
            in.dial = add_whole(&r, (int64_t)in.key);
            in.key = 0;
        }
        HS_PUSH(arena, r.code.items, r.code.count, in);
        r.moved[i] = r.code.count;
    }
    stage->result = take_operand(&r, stage->result, false);
    stage->code = r.code;
}

uint64_t hs_deck_probe_places(const hs_deck *deck) {
    uint64_t hash = 0;
    for (const hs_probe *probe = deck->probes; probe && probe < deck->probes + deck->probe_count; probe++)
        hash = XXH3_64bits_withSeed(
            probe->positions, (size_t)probe->count * (size_t)deck->grid.dimensions * sizeof(double), hash);
    return hash | 1;
}

/* A probe's expression may have no meaning at a wall that its own points keep clear of. */
hs_status hs_model_build_general(const hs_deck *deck, const bool *uneven, uint64_t usual_places,
                                 hs_arena *arena, const hs_model **model, hs_error *error) {
    if (hs_deck_probe_places(deck) == usual_places ||
        hs_model_build(deck, uneven, HS_ANY_PROBES, arena, model, &(hs_error){}) != HS_OK)
        HS_TRY(hs_model_build(deck, uneven, HS_ANY_SOURCES, arena, model, error));
    for (int g = 0; g < (*model)->graph_count; g++) {
        hs_graph *graph = &(*model)->graphs[g];
        for (hs_stage *stage = graph->stages; stage < graph->stages + graph->stage_count; stage++)
            if (stage->code.count)
                generalise(deck, graph, stage, g >= HS_GRAPH_STEP, arena);
    }
    return HS_OK;
}

void *hs_dials_pack(const hs_graph *graph, hs_arena *arena) {
    const hs_dials *dials = &graph->dials;
    const int64_t wholes = hs_max(1, dials->whole_count);
    int64_t *packed = HS_NEW(arena, int64_t, wholes + hs_max(1, dials->number_count));
    for (int i = 0; i < dials->whole_count; i++)
        packed[i] = dials->wholes[i];
    for (int i = 0; i < dials->number_count; i++)
        hs_store_number(packed + wholes, i, graph->word, dials->numbers[i]);
    return packed;
}
