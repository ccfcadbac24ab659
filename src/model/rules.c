/* What wall rules may say, and which changing names each field's rules need. */
#include "model/builder.h"

typedef struct {
    hs_scope scope; /* first, so that it leads back here */
    const hs_rule *rule;
    const hs_field *field; /* null for a rule by itself */
    bool *needed;          /* by name */
    bool changes;
} survey;

static hs_status check_field(const survey *s, const hs_expr *use, const hs_field *other) {
    if (s->rule->kind == HS_RULE_VALUE)
        return hs_fail_at(s->scope.error, use->place,
                          "the rule 'value' cannot read the field '%s'; 'gradient' and 'outside' can",
                          other->name);
    HS_EACH_AXIS(axis)
        if (s->field && s->field->staggered[axis] != other->staggered[axis])
            return hs_fail_at(s->scope.error, use->place,
                              "a wall rule of '%s' cannot read '%s', whose points are elsewhere along %c",
                              s->field->name, other->name, s->scope.pool->deck->grid.name[axis]);
    return HS_OK;
}

/* Notes the name, and gives a stand-in for it. */
static hs_status note_name(hs_scope *scope, const hs_expr *use, const hs_name *name, hs_value *value) {
    survey *s = (survey *)scope;
    *value = hs_value_leaf(scope->pool, name->kind == HS_NAME_FIELD ? HS_OP_WRITTEN : HS_OP_STEP, 0);
    s->needed[name->id] = s->changes = true;
    return name->kind == HS_NAME_FIELD ? check_field(s, use, &scope->pool->deck->fields[name->index]) : HS_OK;
}

static hs_status survey_rule(survey *s, const hs_rule *rule) {
    hs_term term;
    s->rule = rule;
    s->changes = false;
    s->scope.distance = rule->kind != HS_RULE_VALUE;
    s->scope.shared = (hs_map){};
    return rule->expr ? hs_elaborate(&s->scope, rule->expr, &term) : HS_OK;
}

/* In a corner, another field's mirror point may be beyond a wall too, so its rules are needed as well. */
static const hs_name **close_over(const hs_deck *deck, bool *const *needed, int field, hs_arena *arena) {
    const hs_name **names = nullptr;
    bool *listed = HS_NEW(arena, bool, deck->name_count);
    int count = 0;
    for (int next = -1; next < count; next++) {
        if (next >= 0 && names[next]->kind != HS_NAME_FIELD)
            continue;
        const bool *own = needed[next < 0 ? field : names[next]->index];
        for (int id = 0; id < deck->name_count; id++)
            if (own[id] && !listed[id]) {
                listed[id] = true;
                HS_PUSH(arena, names, count, deck->names[id]);
            }
    }
    HS_PUSH(arena, names, count, nullptr);
    return names;
}

hs_status hs_check_rules(hs_model *model, hs_arena *arena, const hs_name ****contexts, hs_error *error) {
    const hs_deck *deck = model->deck;
    hs_pool pool = hs_pool_make(deck, arena);
    survey s = {
        .scope = {.pool = &pool, .meaning = note_name, .no_reductions = "a wall rule", .error = error},
        .needed = HS_NEW(arena, bool, deck->name_count)};
    for (int i = 0; i < deck->rule_count; i++) /* so that a mistake shows even in a rule that nothing uses */
        HS_TRY(survey_rule(&s, &deck->rules[i]));
    bool **needed = HS_NEW(arena, bool *, deck->field_count);
    model->holds_change = HS_NEW(arena, bool, deck->field_count);
    for (int field = 0; field < deck->field_count; field++) {
        s.field = &deck->fields[field];
        s.needed = needed[field] = HS_NEW(arena, bool, deck->name_count);
        HS_EACH_AXIS(axis)
            for (int side = 0; side < HS_SIDES; side++) {
                HS_TRY(survey_rule(&s, &s.field->rules[axis][side]));
                model->holds_change[field] |= s.changes && hs_field_holds(s.field, axis, side);
            }
    }
    *contexts = HS_NEW(arena, const hs_name **, deck->field_count);
    for (int field = 0; field < deck->field_count; field++)
        (*contexts)[field] = close_over(deck, needed, field, arena);
    return HS_OK;
}
