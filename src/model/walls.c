/* Wall rules and layers, as cases in the code that reads or assigns a field.
 *
 * A read looks beyond a wall from only a few points, and from each of them its mirror is at a fixed
 * offset. So a rule becomes "at this index, read there instead", which fuses like any other code.
 * Points that a wall holds are stored with their value, so a read of one needs a case only where that
 * value can change within a step. */
#include "model/elaborate.h"
#include "model/lower.h"

#include <inttypes.h>
#include <stdlib.h>

/* A read of a field: from each point of `used`, the point at `offset`. */
typedef struct {
    const hs_field *field;
    const hs_node *state;          /* its FIELD */
    const hs_node *views[HS_AXES]; /* those that have been staged */
    const hs_node *meanings;       /* for the names in its rules */
    int offset[HS_AXES];
    hs_box used;
    bool by_rule; /* of another field */
} access;

/* The scope of a rule's expression. `mirror` is a read of the mirror point, before this axis's rule. */
typedef struct {
    hs_scope scope; /* first, so that it leads back here */
    hs_writer *writer;
    const access *mirror;
    int axis;
} rule_scope;

static const char *const side_names[] = {"low", "high"};

static const hs_grid *grid_of(const hs_writer *writer) {
    return &writer->pool->deck->grid;
}

static int64_t wall_position(const hs_writer *writer, int axis, int side) {
    return side == HS_LOW ? 0 : 2 * grid_of(writer)->cells[axis];
}

static int write_zero(hs_writer *writer) {
    return hs_write_value(writer, hs_value_constant(writer->pool, 0));
}

/* A case for one index or, with `slab`, for all from there to that side's wall. `otherwise` is -1 where
 * no other point is left. */
static int write_case(hs_writer *writer, int axis, int side, int64_t index, bool slab, int then,
                      int otherwise) {
    hs_box *clear = &writer->home->stage->clear;
    if (side == HS_LOW)
        clear->lo[axis] = hs_max(clear->lo[axis], index + 1);
    else
        clear->hi[axis] = hs_min(clear->hi[axis], index);
    if (otherwise < 0 || otherwise == then)
        return then;
    const hs_test test = !slab ? HS_AT_INDEX : side == HS_LOW ? HS_BELOW_INDEX : HS_FROM_INDEX;
    return hs_write(writer, (hs_instruction){.op = HS_OP_AT,
                                             .args = {then, otherwise},
                                             .axis = axis,
                                             .index = (int)index + (test == HS_BELOW_INDEX),
                                             .test = test});
}

static int write_through(hs_writer *writer, access read, int axis);

static hs_status meaning_in_rule(hs_scope *scope, const hs_expr *use, const hs_name *name, hs_value *value) {
    const rule_scope *rule = (const rule_scope *)scope;
    const hs_node *bound = rule->mirror->meanings;
    while (bound && bound->form.index != name->id)
        bound = bound->form.args[1].node;
    if (!bound || bound->form.args[0].node->form.op == HS_OP_BIND) {
        hs_needs *needs = scope->pool->needs;
        bool *known = bound ? &needs->names[bound->form.args[0].node->form.index][name->id] : nullptr;
        if (!known || (*known && !needs->grew))
            return hs_fail_at(scope->error, use->place,
                              "the initial value of '%s' needs this rule, through a cycle", name->text);
        *known = needs->grew = true;
        *value = hs_value_constant(scope->pool, 0);
        return HS_OK;
    }
    *value = bound->form.args[0];
    if (name->kind == HS_NAME_FIELD) {
        access other = *rule->mirror;
        other.field = &scope->pool->deck->fields[name->index];
        if (other.state != value->node)
            HS_EACH_AXIS(axis)
                other.views[axis] = nullptr;
        other.by_rule |= other.state != value->node;
        other.state = value->node;
        *value =
            hs_value_leaf(scope->pool, HS_OP_WRITTEN, write_through(rule->writer, other, rule->axis - 1));
    }
    return scope->error->status;
}

/* Moves a value from the stage's point to the point that is read. */
static hs_value at_read(const hs_writer *writer, const access *read, hs_value value) {
    HS_EACH_AXIS(axis)
        value = hs_value_along(
            value, axis, 2 * read->offset[axis] + !read->field->staggered[axis] - writer->home->parity[axis]);
    return value;
}

/* A rule's expression at the point that is read. */
static hs_value rule_value(hs_writer *writer, const access *read, const access *mirror, int axis, int side,
                           double distance) {
    rule_scope rule = {
        {.pool = writer->pool, .meaning = meaning_in_rule, .distance = distance, .error = writer->error},
        writer,
        mirror,
        axis};
    hs_term term;
    if (hs_elaborate(&rule.scope, read->field->rules[axis][side].expr, &term) != HS_OK)
        return hs_value_constant(writer->pool, 0);
    return at_read(writer, read, term.value);
}

/* Lays the held points of the axes from `first` on over a value. A later axis wins. */
static int write_holds(hs_writer *writer, const access *read, int first, int value) {
    for (int axis = first; axis < HS_AXES; axis++)
        for (int side = 0; side < HS_SIDES; side++) {
            const int64_t index = wall_position(writer, axis, side) / 2 - read->offset[axis];
            if (hs_field_holds(read->field, axis, side) && index >= read->used.lo[axis] &&
                index < read->used.hi[axis])
                value =
                    write_case(writer, axis, side, index, false,
                               hs_write_value(writer, rule_value(writer, read, read, axis, side, 0)), value);
        }
    return value;
}

/* The points of a read that fall in one of the field's slabs. */
static hs_box slab_of(const access *read, int axis, int side) {
    const int64_t depth = read->field->layer[axis][side],
                  start = side == HS_LOW ? 0 : read->field->points.hi[axis] - depth;
    return hs_box_overlap(read->used, hs_box_with(read->used, axis, start - read->offset[axis],
                                                  start + depth - read->offset[axis]));
}

static int write_layer(hs_writer *writer, const access *read, int value) {
    int result = read->field->layered ? write_zero(writer) : value;
    HS_EACH_AXIS(axis)
        for (int side = 0; side < HS_SIDES; side++) {
            const hs_box slab = slab_of(read, axis, side);
            if (!hs_box_empty(slab))
                result = write_case(writer, axis, side, side == HS_LOW ? slab.hi[axis] - 1 : slab.lo[axis],
                                    true, value, result);
        }
    return result;
}

/* What a statement assigned to the points that are read, all of which are the field's own. */
static int write_assigned(hs_writer *writer, access read) {
    const hs_box before = writer->evaluated;
    hs_box evaluated = read.field->layered ? (hs_box){} : read.used, free = read.field->points;
    HS_EACH_AXIS(axis) {
        evaluated =
            hs_box_hull(evaluated, hs_box_hull(slab_of(&read, axis, HS_LOW), slab_of(&read, axis, HS_HIGH)));
        free.lo[axis] += hs_field_holds(read.field, axis, HS_LOW);
        free.hi[axis] -= hs_field_holds(read.field, axis, HS_HIGH);
        free = hs_box_move(free, axis, hs_grid_walled(grid_of(writer), axis) ? -read.offset[axis] : 0);
    }
    writer->evaluated = hs_box_overlap(evaluated, free);
    const int value = hs_box_empty(writer->evaluated)
                          ? write_zero(writer)
                          : hs_write_value(writer, at_read(writer, &read, read.state->form.args[0]));
    writer->evaluated = before;
    read.meanings = read.state->form.args[1].node;
    return write_layer(writer, &read, write_holds(writer, &read, 0, value));
}

static int write_inside(hs_writer *writer, const access *read) {
    if (writer->unrounded && read->state->form.args[0].node)
        return write_assigned(writer, *read);
    const int stored = hs_write_read(writer, read->state, read->offset, read->used);
    const bool may_be_stale =
        read->meanings && writer->model->holds_change[read->field - writer->pool->deck->fields];
    const int held = may_be_stale ? write_holds(writer, read, 0, stored) : stored;
    return held == stored ? stored : write_layer(writer, read, held);
}

static hs_place place_of_read(const hs_writer *writer, const hs_field *field) {
    const hs_expr *statement = writer->home->value.node->origin.expr;
    const hs_expr *inlined = writer->reader ? writer->reader->origin.expr : nullptr;
    const hs_expr *name = inlined ? hs_expr_find_name(inlined, field->name, writer->pool->arena) : nullptr;
    name = name ? name : hs_expr_find_name(statement, field->name, writer->pool->arena);
    return (name ? name : statement)->place;
}

/* The read from the one index of `read.used` along the axis, which looks beyond that side's wall. */
static int write_beyond(hs_writer *writer, access read, int axis, int side) {
    const hs_field *field = read.field;
    const hs_rule_kind kind = field->rules[axis][side].kind;
    const char letter = grid_of(writer)->name[axis];
    const int64_t from = read.used.lo[axis], points = field->points.hi[axis];
    const int outward =
        (int)(2 * (from + read.offset[axis]) + !field->staggered[axis] - wall_position(writer, axis, side));
    const int64_t mirror = from + read.offset[axis] - outward;
    if (kind == HS_RULE_NONE)
        hs_error_at(writer->error, place_of_read(writer, field),
                    "'%s' is read beyond the wall %c_%s%s, which has no rule; give it one under 'boundary', "
                    "or list %c under grid.periodic",
                    field->name, letter, side_names[side],
                    read.by_rule ? " (in a corner, by another field's rule)" : "", letter);
    if (mirror < 0 || mirror >= points)
        hs_error_at(writer->error, place_of_read(writer, field),
                    "'%s' is read %g cells beyond the wall %c_%s, but the grid has only %" PRId64
                    " along %c, so the mirror point is beyond the opposite wall",
                    field->name, abs(outward) / 2.0, letter, side_names[side], grid_of(writer)->cells[axis],
                    letter);
    if (writer->error->status != HS_OK)
        return 0;

    hs_pool *pool = writer->pool;
    const double distance = abs(outward) * grid_of(writer)->spacing[axis];
    access inner = read;
    inner.offset[axis] = (int)((kind != HS_RULE_EXTEND ? mirror : side == HS_LOW ? 0 : points - 1) - from);
    if (kind == HS_RULE_OUTSIDE)
        return hs_write_value(writer, rule_value(writer, &read, &inner, axis, side, distance));
    const int inside = write_through(writer, inner, axis - 1);
    if (kind == HS_RULE_EXTEND)
        return inside;
    const bool fixes_value = kind == HS_RULE_VALUE;
    const hs_value on_wall = hs_value_along(
        rule_value(writer, &read, &inner, axis, side, fixes_value ? 0 : distance), axis, -outward);
    if (hs_value_is(on_wall, 0))
        return fixes_value ? hs_write(writer, (hs_instruction){.op = HS_OP_NEG, .args = {inside}}) : inside;
    const hs_value term = hs_value_scaled(pool, fixes_value ? 2 : distance, on_wall);
    return hs_write(writer, (hs_instruction){.op = fixes_value ? HS_OP_SUB : HS_OP_ADD,
                                             .args = {hs_write_value(writer, term), inside}});
}

/* The read with the rules of the axes up to this one applied. */
static int write_through(hs_writer *writer, access read, int axis) {
    if (axis < 0)
        return write_inside(writer, &read);
    if (read.views[axis])
        return hs_write_read(writer, read.views[axis], read.offset, read.used);
    if (!hs_grid_walled(grid_of(writer), axis))
        return write_through(writer, read, axis - 1);
    const hs_box used = read.used;
    const int64_t first = -read.offset[axis], end = first + read.field->points.hi[axis];
    read.used = hs_box_with(used, axis, hs_max(used.lo[axis], first), hs_min(used.hi[axis], end));
    int value = hs_box_empty(read.used) ? -1 : write_through(writer, read, axis - 1);
    for (int side = 0; side < HS_SIDES; side++) {
        const int64_t lo = side == HS_LOW ? used.lo[axis] : hs_max(used.lo[axis], end);
        const int64_t hi = side == HS_LOW ? hs_min(used.hi[axis], first) : used.hi[axis];
        for (int64_t index = lo; index < hi && writer->error->status == HS_OK; index++) {
            read.used = hs_box_with(used, axis, index, index + 1);
            const int beyond = write_holds(writer, &read, axis + 1, write_beyond(writer, read, axis, side));
            value = write_case(writer, axis, side, index, false, beyond, value);
        }
    }
    return value < 0 ? 0 : value;
}

int hs_write_field_read(hs_writer *writer, const hs_node *node, const int offset[HS_AXES]) {
    access read = {.offset = {offset[0], offset[1], offset[2]}, .used = writer->evaluated};
    const int last_axis = node->form.op == HS_OP_VIEW ? node->form.index : -1;
    for (; node->form.op == HS_OP_VIEW; node = node->form.args[0].node) {
        const hs_home *home = hs_writer_home(writer, node);
        read.views[node->form.index] = home && home != writer->home ? node : nullptr;
        read.meanings = node->form.args[1].node;
    }
    read.state = node;
    read.field = &writer->pool->deck->fields[node->form.index];
    return write_through(writer, read, last_axis);
}

int hs_write_state(hs_writer *writer, const hs_node *state) {
    const hs_field *field = &writer->pool->deck->fields[state->form.index];
    return write_assigned(writer, (access){.field = field, .state = state, .used = field->points});
}

int hs_write_weighted(hs_writer *writer, int value) {
    const int half = hs_write_value(writer, hs_value_constant(writer->pool, 0.5));
    HS_EACH_AXIS(axis) {
        if (writer->home->parity[axis] || !hs_grid_walled(grid_of(writer), axis))
            continue;
        const int halved = hs_write(writer, (hs_instruction){.op = HS_OP_MUL, .args = {half, value}});
        for (int side = 0; side < HS_SIDES; side++)
            value =
                write_case(writer, axis, side, wall_position(writer, axis, side) / 2, false, halved, value);
    }
    return value;
}
