/* What a plan and its code depend on. */
#include "model/general.h"

#include "base/text.h"

#include <xxhash.h>

#define NOTE(bytes, value) hs_text_append(bytes, (const char *)&(value), sizeof(value))

static void note_stage(const hs_stage *stage, hs_text *bytes) {
    const int facts[] = {stage->kernel,   stage->result, (int)stage->sink,  stage->target,    stage->shown,
                         stage->for_test, stage->after,  stage->code.count, stage->read_count};
    const hs_box boxes[] = {stage->box, stage->clear, stage->hole};
    NOTE(bytes, facts);
    NOTE(bytes, boxes);
    for (int i = 0; i < stage->code.count; i++)
        NOTE(bytes, stage->code.items[i]);
    for (int r = 0; r < stage->read_count; r++) {
        NOTE(bytes, stage->reads[r].stage);
        NOTE(bytes, stage->reads[r].offset);
        NOTE(bytes, stage->reads[r].used);
        NOTE(bytes, stage->reads[r].variants);
    }
}

hs_hash hs_model_pattern(const hs_model *model, hs_arena *arena) {
    const hs_deck *deck = model->deck;
    const hs_grid *grid = &deck->grid;
    hs_text bytes = {.arena = arena};
    const int whole[] = {
        deck->word,       deck->field_count,       deck->probe_count, deck->adaptive_dt != nullptr,
        model->steady_dt, model->step_has_history, model->graph_count};
    bool placed = false;
    NOTE(&bytes, whole);
    NOTE(&bytes, grid->name);
    NOTE(&bytes, grid->cells);
    NOTE(&bytes, grid->periodic);
    for (const hs_graph *graph = model->graphs; graph < model->graphs + model->graph_count; graph++) {
        const int facts[] = {
            graph->word,          graph->stage_count,     graph->variable_count,
            graph->uniform_count, graph->loop != nullptr, graph->loop && graph->loop->repeat->until};
        NOTE(&bytes, facts);
        for (int v = 0; v < graph->variable_count; v++)
            NOTE(&bytes, graph->results[v]);
        for (const hs_stage *stage = graph->stages; stage < graph->stages + graph->stage_count; stage++) {
            note_stage(stage, &bytes);
            for (int i = 0; i < stage->code.count; i++)
                placed |= stage->code.items[i].op == HS_OP_COORDINATE;
        }
    }
    if (placed) {
        NOTE(&bytes, grid->origin);
        NOTE(&bytes, grid->spacing);
    }
    const XXH128_hash_t hash = XXH3_128bits(bytes.chars, bytes.length);
    return (hs_hash){hash.high64, hash.low64};
}
