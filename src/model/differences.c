#include "model/differences.h"

/* The weight of f(+s_k) - f(-s_k) in the first derivative from the points at +-s_1 ... +-s_m, where
 * s_j = j - inset. It is the slope at 0 of Lagrange's polynomial. */
static double first_weight(int k, int m, double inset) {
    const double own = k - inset;
    double above = 1, below = 2 * own;
    for (int j = 1; j <= m; j++) {
        const double other = (j - inset) * (j - inset);
        above *= j == k ? 1 : other;
        below *= j == k ? 1 : other - own * own;
    }
    return above / below;
}

static double second_weight(int k, int m) {
    return 2 * first_weight(k, m, 0) / k;
}

static hs_value add(hs_pool *pool, hs_value sum, hs_value term) {
    return sum.node ? hs_value_binary(pool, HS_OP_ADD, sum, term) : term;
}

static hs_value add_weighted(hs_pool *pool, hs_value sum, double weight, hs_value term) {
    return add(pool, sum, hs_value_scaled(pool, weight, term));
}

static hs_value scale(hs_pool *pool, double factor, hs_value sum) {
    return hs_value_make(
        pool, (hs_form){.op = HS_OP_MUL, .index = 1, .args = {hs_value_constant(pool, factor), sum}});
}

static hs_value both_sides(hs_pool *pool, hs_op op, hs_value value, int axis, int half_cells) {
    return hs_value_binary(pool, op, hs_value_along(value, axis, half_cells),
                           hs_value_along(value, axis, -half_cells));
}

/* The nearest points' weight goes into the scale, which saves a product. */
hs_value hs_first_difference(hs_pool *pool, hs_value value, int axis, int order, bool staggered) {
    const int m = order / 2;
    const double inset = staggered ? 0.5 : 0, nearest = first_weight(1, m, inset);
    hs_value sum = {};
    for (int k = 1; k <= m; k++)
        sum = add_weighted(pool, sum, first_weight(k, m, inset) / nearest,
                           both_sides(pool, HS_OP_SUB, value, axis, 2 * k - staggered));
    return scale(pool, nearest / pool->deck->grid.spacing[axis], sum);
}

/* Axes of one spacing share their weights. */
static hs_value second_difference_along(hs_pool *pool, hs_value value, const int *axes, int count, int m) {
    const double nearest = second_weight(1, m), spacing = pool->deck->grid.spacing[axes[0]];
    double centre = 0;
    for (int k = m; k >= 1; k--)
        centre -= 2 * count * second_weight(k, m) / nearest;
    hs_value sum = {};
    for (int k = 1; k <= m; k++) {
        /* At order 2 the last axis's two points come last and singly. A tile marches along that axis, and can
         * then let go of its oldest plane before it has the newest. */
        const int singles = m == 1 && axes[count - 1] == HS_AXES - 1;
        hs_value ring = {};
        for (int i = 0; i < count; i++) {
            const bool single = singles && i == count - 1;
            ring = add(pool, ring,
                       single ? hs_value_along(value, axes[i], -2)
                              : both_sides(pool, HS_OP_ADD, value, axes[i], 2 * k));
            /* Four equal values add up exactly, but three or six do not. With the centre here, the
             * second-order Laplacian of a constant is exactly 0. */
            if (k == 1 && i == hs_max(0, hs_min(1, count - 1 - singles)))
                ring = add_weighted(pool, ring, centre, value);
            if (single)
                ring = add(pool, ring, hs_value_along(value, axes[i], 2));
        }
        sum = add_weighted(pool, sum, second_weight(k, m) / nearest, ring);
    }
    return scale(pool, nearest / (spacing * spacing), sum);
}

hs_value hs_second_difference(hs_pool *pool, hs_value value, const bool axes[HS_AXES], int order) {
    const double *spacing = pool->deck->grid.spacing;
    bool done[HS_AXES] = {false};
    hs_value sum = {};
    HS_EACH_AXIS(first) {
        int group[HS_AXES], count = 0;
        HS_EACH_AXIS(axis)
            if (axes[axis] && !done[axis] && spacing[axis] == spacing[first]) {
                group[count++] = axis;
                done[axis] = true;
            }
        if (count)
            sum = add(pool, sum, second_difference_along(pool, value, group, count, order / 2));
    }
    return sum;
}

hs_value hs_average(hs_pool *pool, hs_value value, int axis) {
    return scale(pool, 0.5, both_sides(pool, HS_OP_ADD, value, axis, 1));
}
