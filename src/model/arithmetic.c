#include "model/arithmetic.h"

#include <float.h>
#include <math.h>

/* What a node became. */
typedef struct {
    hs_value value;
    bool open;  /* a product whose factors may be regrouped or fused by what it is written in */
    bool loose; /* its first factor came from a difference, so the user expects no particular rounding */
} outcome;

/* Why a node's last bit matters. */
enum {
    DECIDES = 1, /* something that jumps depends on it */
    /* It leads to the argument of a function such as sqrt, so an exact 0 must not turn negative. That
     * is settled in the sum that gives the 0, and in the products written there. */
    BEFORE_SUM = 2,
    IN_SUM = 4,
};

static int care_for_operand(const hs_node *node, int care, int operand) {
    const hs_op op = node->form.op;
    if (hs_ops[op].jumps || (op == HS_OP_WHERE && operand == 0))
        return DECIDES;
    if (operand == 0 && (op == HS_OP_SQRT || op == HS_OP_POW || op == HS_OP_LOG || op == HS_OP_LOG10 ||
                         op == HS_OP_ASIN || op == HS_OP_ACOS))
        return (care & DECIDES) | BEFORE_SUM;
    if (op == HS_OP_ADD || op == HS_OP_SUB)
        return (care & DECIDES) | (care & ~DECIDES ? IN_SUM : 0);
    return op == HS_OP_FENCE || op == HS_OP_VIEW ? care & ~IN_SUM : care;
}

/* Follows each care back through the step, and through the steps before it. */
static int *find_cares(const hs_pool *pool, hs_segments segments) {
    int *cares = HS_NEW(pool->arena, int, pool->count);
    for (bool again = true; again;) {
        again = false;
        for (int id = pool->count - 1; id >= 0; id--) {
            const hs_node *node = pool->nodes[id];
            for (int i = 0; i < hs_form_operands(&node->form); i++) {
                const hs_node *operand = node->form.args[i].node;
                if (node->origin.role == HS_SOLUTION || operand->origin.role != HS_SOLUTION)
                    cares[operand->id] |= care_for_operand(node, cares[id], i);
            }
            for (int s = 0; node->form.op == HS_OP_FIELD && !node->form.args[0].node && s < segments.count;
                 s++) {
                int *result = &cares[segments.items[s].results[node->form.index].node->id];
                again |= (cares[id] & ~*result) != 0;
                *result |= cares[id];
            }
        }
    }
    return cares;
}

static hs_value factor(hs_value product, int which) {
    return hs_value_shift(product.node->form.args[which], product.shift);
}

static outcome product(hs_value value, bool loose) {
    return (outcome){value, value.node->form.op == HS_OP_MUL, loose};
}

/* Whether a factor that we make up loses nothing to overflow or underflow. */
static bool in_range(const hs_pool *pool, hs_value constant) {
    const double size = fabs(constant.node->form.number);
    return pool->deck->word == 4 ? size >= FLT_MIN && size <= FLT_MAX : size >= DBL_MIN && size <= DBL_MAX;
}

/* The size of a factor that changes with time is not known, so it joins only a constant near 1. */
static bool may_join(const hs_pool *pool, hs_value a, hs_value b, hs_value joined) {
    const hs_value constant = hs_value_is_constant(a) ? a : b;
    if (hs_value_is_constant(joined))
        return in_range(pool, joined);
    return hs_value_is_constant(constant) &&
           fabs(log2(fabs(constant.node->form.number))) <= (pool->deck->word == 4 ? 24 : 200);
}

static bool scaled(outcome term, bool sensitive) {
    return term.open && !factor(term.value, 0).node->varies && (term.loose || !sensitive);
}

/* A factor that does not vary goes first, and joins one that is there. */
static outcome multiply(hs_pool *pool, outcome a, outcome b, bool sensitive, bool loose) {
    if (a.value.node->varies && !b.value.node->varies)
        return multiply(pool, b, a, sensitive, loose);
    if (!a.value.node->varies && scaled(b, sensitive)) {
        const hs_value joined = hs_value_binary(pool, HS_OP_MUL, a.value, factor(b.value, 0));
        if (may_join(pool, a.value, factor(b.value, 0), joined) && !hs_value_is(joined, 1))
            return product(hs_value_binary(pool, HS_OP_MUL, joined, factor(b.value, 1)), b.loose);
        if (hs_value_is(joined, 1))
            return (outcome){.value = factor(b.value, 1)};
    }
    return product(hs_value_binary(pool, HS_OP_MUL, a.value, b.value), loose);
}

static outcome divide(hs_pool *pool, outcome a, outcome b, bool sensitive) {
    if (hs_value_is_constant(b.value)) {
        const double divisor = b.value.node->form.number;
        int exponent = 0;
        const bool exact = fabs(frexp(divisor, &exponent)) == 0.5;
        const outcome reciprocal = {.value = hs_value_constant(pool, 1 / divisor)};
        if ((exact || !sensitive) && in_range(pool, reciprocal.value))
            return multiply(pool, reciprocal, a, sensitive, false);
    }
    if (hs_value_is(a.value, 1) && b.value.node->least > 0)
        return (outcome){.value = hs_value_unary(pool, HS_OP_INVERSE, b.value)};
    return (outcome){.value = hs_value_binary(pool, HS_OP_DIV, a.value, b.value)};
}

static outcome negate(hs_pool *pool, outcome a) {
    if (!a.open)
        return (outcome){.value = hs_value_unary(pool, HS_OP_NEG, a.value)};
    const hs_value first = hs_value_unary(pool, HS_OP_NEG, factor(a.value, 0));
    if (hs_value_is(first, 1))
        return (outcome){.value = factor(a.value, 1)};
    return product(hs_value_binary(pool, HS_OP_MUL, first, factor(a.value, 1)), a.loose);
}

static outcome add(hs_pool *pool, hs_op op, outcome a, outcome b, int care) {
    const bool sensitive = care != 0;
    if (scaled(a, sensitive) && scaled(b, sensitive) && factor(a.value, 0).node == factor(b.value, 0).node) {
        const hs_value sum = hs_value_binary(pool, op, factor(a.value, 1), factor(b.value, 1));
        return product(hs_value_binary(pool, HS_OP_MUL, factor(a.value, 0), sum), a.loose && b.loose);
    }
    /* a*b - b*a must be 0, and a mask such as x^2 + y^2 < 1 must be symmetric. */
    const bool twins =
        a.value.node == b.value.node || (op == HS_OP_SUB && a.open && b.open &&
                                         factor(a.value, 0).node->varies && factor(b.value, 0).node->varies);
    const bool mask = sensitive && !a.value.node->reads_field && !b.value.node->reads_field;
    if ((!a.open && !b.open) || twins || mask || care & ~DECIDES)
        return (outcome){.value = hs_value_binary(pool, op, a.value, b.value)};
    const hs_value fused = b.open ? b.value : a.value;
    hs_form form = {.op = HS_OP_FMA,
                    .args = {factor(fused, 0), factor(fused, 1), b.open ? a.value : b.value}};
    if (op == HS_OP_SUB) {
        hs_value *negated = &form.args[b.open ? 0 : 2];
        *negated = hs_value_unary(pool, HS_OP_NEG, *negated);
    }
    return (outcome){.value = hs_value_make(pool, form)};
}

static outcome rewrite(hs_pool *pool, const hs_node *node, const outcome *done, int care) {
    const bool sensitive = care != 0;
    hs_form form = node->form;
    outcome args[HS_MOST_OPERANDS] = {};
    const int count = hs_form_operands(&form);
    for (int i = 0; i < count; i++) {
        args[i] = done[form.args[i].node->id];
        form.args[i] = args[i].value = hs_value_shift(args[i].value, form.args[i].shift);
    }
    if (form.op == HS_OP_FIELD)
        return (outcome){.value = hs_value_field(pool, form.index, form.args[0], form.args[1])};
    if (form.op == HS_OP_FENCE)
        return (outcome){.value = args[0].value};
    if (node->varies && count == 1 && form.op == HS_OP_NEG)
        return negate(pool, args[0]);
    if (node->varies && count == 2) {
        if (form.op == HS_OP_MUL)
            return multiply(pool, args[0], args[1], sensitive, form.index);
        if (form.op == HS_OP_DIV)
            return divide(pool, args[0], args[1], sensitive);
        if (form.op == HS_OP_ADD || form.op == HS_OP_SUB)
            return add(pool, form.op, args[0], args[1], care);
    }
    return (outcome){.value = hs_value_make(pool, form)};
}

static void update(hs_value *value, const outcome *done) {
    *value = done[value->node->id].value;
}

void hs_arithmetic_settle(const hs_pool *from, hs_pool *to, hs_segments segments) {
    const int *cares = find_cares(from, segments);
    outcome *done = HS_NEW(to->arena, outcome, from->count);
    for (int id = 0; id < from->count; id++) {
        const hs_node *node = from->nodes[id];
        to->origin = node->origin;
        done[id] = rewrite(to, node, done, cares[id]);
        hs_node *became = done[id].value.node;
        if (became && !became->name)
            became->name = node->name;
    }
    for (hs_segment *segment = segments.items; segment < segments.items + segments.count; segment++) {
        for (int field = 0; field < from->deck->field_count; field++) {
            update(&segment->entries[field], done);
            update(&segment->results[field], done);
        }
        for (int i = 0; i < segment->output_count; i++)
            update(&segment->outputs[i].value, done);
    }
}
