#include "model/lower.h"

#include "model/variants.h"

#include <string.h>

typedef struct {
    hs_model *model;
    hs_pool *pool;
    hs_segments segments;
    hs_home *homes;
    int home_count;
    hs_graph *graphs;
} lowering;

/* The gap, cut back so that a thread's cells are all in it or all out. */
static hs_box hole_of(const hs_field *field) {
    hs_box hole = hs_field_gap(field, HS_FAR);
    hole.lo[0] = hs_round_up(hole.lo[0], HS_ROW_ALIGNMENT);
    hole.hi[0] -= hs_modulo(hole.hi[0], HS_ROW_ALIGNMENT);
    return field->layered && !hs_box_empty(hole) ? hole : (hs_box){};
}

static hs_stage blank_stage(const char *name, int id) {
    return (hs_stage){
        .name = name, .id = id, .clear = {{-HS_FAR, -HS_FAR, -HS_FAR}, {HS_FAR, HS_FAR, HS_FAR}}};
}

static hs_stage field_stage(const hs_field *field, int id) {
    hs_stage stage = blank_stage(field->name, id);
    stage.box = field->points;
    stage.hole = hole_of(field);
    if (!hs_box_empty(stage.hole))
        stage.clear = hs_field_gap(field, HS_FAR);
    return stage;
}

static hs_box points_of(const hs_deck *deck, const hs_node *node) {
    return hs_grid_points(&deck->grid, (bool[]){!node->parity[0], !node->parity[1], !node->parity[2]});
}

static hs_stage stage_of(hs_model *model, const hs_node *node, int id) {
    static const hs_sink sinks[] = {[HS_REDUCE_SUM] = HS_SINK_SUM,
                                    [HS_REDUCE_WEIGHTED_SUM] = HS_SINK_SUM,
                                    [HS_REDUCE_MAXIMUM] = HS_SINK_MAXIMUM};
    const hs_form *form = &node->form;
    const hs_deck *deck = model->deck;
    hs_stage stage = blank_stage(form->op == HS_OP_VIEW ? deck->fields[form->detail].name
                                 : node->name           ? node->name
                                                        : "part",
                                 id);
    if (form->op == HS_OP_FIELD) {
        stage = field_stage(&deck->fields[form->index], id);
    } else if (form->op == HS_OP_REDUCE) {
        stage.sink = sinks[form->index];
        stage.name = node->name ? node->name : stage.sink == HS_SINK_SUM ? "sum" : "extreme";
        stage.target = model->cell_count++;
        stage.for_test = node->origin.role != HS_SOLUTION;
        stage.box = points_of(deck, node);
    } else if (form->op == HS_OP_TAP && form->index >= deck->probe_count) {
        stage.shown = form->index - deck->probe_count + 1;
        stage.name = deck->shown[stage.shown - 1].name;
        stage.box = points_of(deck, node);
    } else if (form->op == HS_OP_TAP) {
        stage.sink = HS_SINK_TAP;
        stage.name = "probe";
        stage.target = form->index;
        stage.box = model->taps[form->index].box;
        if (model->generality >= HS_ANY_PROBES)
            stage.box = hs_box_hull(stage.box, points_of(deck, node));
    }
    stage.kernel = node->origin.kernel;
    return stage;
}

static bool is_entry(const hs_node *node) {
    return node->form.op == HS_OP_FIELD && !node->form.args[0].node;
}

static bool is_carried(const hs_home *home) {
    const hs_node *node = home->value.node;
    return home->staged && node->reads_field && node->form.op != HS_OP_FIELD &&
           home->last_segment > node->origin.segment;
}

/* Numbers the variables, and makes each graph's stages. */
static void make_stages(const lowering *l) {
    const hs_deck *deck = l->model->deck;
    int variables = deck->field_count;
    for (hs_home *home = l->homes; home < l->homes + l->home_count; home++)
        if (home->staged) {
            const hs_node *node = home->value.node;
            home->variable = node->form.op == HS_OP_FIELD ? node->form.index
                             : is_carried(home)           ? variables++
                                                          : -1;
            l->graphs[node->origin.segment].stage_count += !is_entry(node);
        }
    variables = l->model->variable_count = (int)hs_max(variables, l->model->variable_count);
    for (hs_graph *graph = l->graphs; graph < l->graphs + l->segments.count; graph++) {
        graph->stages = HS_NEW(l->pool->arena, hs_stage, variables + graph->stage_count);
        graph->results = HS_NEW(l->pool->arena, int, variables);
        graph->stage_count = graph->variable_count = variables;
        for (int v = 0; v < variables; v++) {
            graph->stages[v] = v < deck->field_count ? field_stage(&deck->fields[v], v) : blank_stage("", v);
            graph->results[v] = -1;
        }
    }
    for (hs_home *home = l->homes; home < l->homes + l->home_count; home++)
        if (home->staged) {
            const hs_node *node = home->value.node;
            hs_graph *graph = &l->graphs[node->origin.segment];
            home->stage = &graph->stages[is_entry(node) ? home->variable : graph->stage_count];
            if (!is_entry(node))
                *home->stage = stage_of(l->model, node, graph->stage_count++);
        }
}

/* A carried value's box is known once all of its readers are written. */
static void connect_variables(const lowering *l) {
    for (int s = 0; s < l->segments.count; s++)
        for (int field = 0; field < l->model->deck->field_count; field++) {
            const hs_node *result = l->segments.items[s].results[field].node;
            l->graphs[s].results[field] =
                result->origin.segment == s ? l->homes[result->id].stage->id : field;
        }
    for (const hs_home *home = l->homes; home < l->homes + l->home_count; home++) {
        if (!is_carried(home))
            continue;
        const int first = home->value.node->origin.segment, v = home->variable;
        l->graphs[first].results[v] = home->stage->id;
        for (int s = first + 1; s <= home->last_segment; s++) {
            l->graphs[s].stages[v].name = home->stage->name;
            l->graphs[s].stages[v].box = home->stage->box;
            l->graphs[s].results[v] = s < home->last_segment || l->graphs[s].loop ? v : -1;
        }
    }
}

static int write_stage(hs_writer *writer) {
    const hs_node *node = writer->home->value.node;
    if (node->form.op == HS_OP_FIELD)
        return hs_write_state(writer, node);
    if (hs_box_empty(writer->evaluated))
        return hs_write_value(writer, hs_value_constant(writer->pool, 0));
    const int value =
        hs_write_value(writer, writer->home->stage->sink || writer->home->stage->shown ? node->form.args[0]
                                                                                       : writer->home->value);
    return node->form.op == HS_OP_REDUCE && node->form.index == HS_REDUCE_WEIGHTED_SUM
               ? hs_write_weighted(writer, value)
               : value;
}

/* Backwards, since a temporary's box is what its readers ask for. */
static hs_status write_graph(const lowering *l, int segment, bool share, hs_error *error) {
    hs_arena *arena = l->pool->arena;
    hs_graph *graph = &l->graphs[segment];
    const hs_writer blank = {.model = l->model,
                             .pool = l->pool,
                             .homes = l->homes,
                             .home_count = l->home_count,
                             .segment = segment,
                             .unrounded = !share && graph->word > l->model->deck->word,
                             .even = share ? l->model->even : nullptr,
                             .graph = graph,
                             .code = &graph->uniform_code,
                             .values = {.arena = arena},
                             .reads = {.arena = arena},
                             .instructions = {.arena = arena},
                             .error = error};
    hs_writer uniforms = blank;
    for (const hs_home *home = l->homes + l->home_count; home-- > l->homes;) {
        if (!home->staged || home->value.node->origin.segment != segment || is_entry(home->value.node))
            continue;
        hs_writer writer = blank;
        writer.home = home;
        writer.code = &home->stage->code;
        writer.evaluated = home->stage->box;
        writer.uniforms = &uniforms;
        home->stage->result = write_stage(&writer);
        HS_TRY(error->status);
        hs_stage_find_variants(home->stage, graph->word, arena);
    }
    const hs_segment *own = &l->segments.items[segment];
    for (const hs_output *output = own->outputs; output && output < own->outputs + own->output_count;
         output++)
        if (output->cell >= 0)
            HS_PUSH(arena, graph->moves, graph->move_count,
                    (hs_move){output->cell, hs_write_value(&uniforms, output->value)});
    return HS_OK;
}

hs_status hs_lower(hs_model *model, hs_pool *pool, hs_segments segments, int word, bool share,
                   hs_graph *graphs, hs_error *error) {
    const lowering l = {.model = model,
                        .pool = pool,
                        .segments = segments,
                        .homes = hs_choose_stages(pool, segments, share, model->even),
                        .home_count = pool->count,
                        .graphs = graphs};
    for (int s = 0; s < segments.count; s++)
        graphs[s] = (hs_graph){
            .word = word, .loop = segments.items[s].loop, .until_cell = segments.items[s].until_cell};
    make_stages(&l);
    for (int s = segments.count - 1; s >= 0; s--)
        HS_TRY(write_graph(&l, s, share, error));
    connect_variables(&l);
    for (int s = 0; s < segments.count; s++)
        hs_graph_find_veils(&graphs[s], pool->arena);
    return HS_OK;
}
