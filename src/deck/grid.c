/* The key `grid`. */
#include "deck/reader.h"

#include <math.h>

/* Positions are counted in half cells, in 32 bits, and a field's bytes in 64. */
#define MOST_CELLS_ALONG INT64_C(1000000000)
constexpr double MOST_CELLS = 1e15;

constexpr double NEAR = 1e-9; /* in cells */

int hs_grid_axis(const hs_grid *grid, const char *word) {
    HS_EACH_AXIS(axis)
        if (word[0] && word[0] == grid->name[axis] && !word[1])
            return axis;
    return -1;
}

hs_box hs_grid_points(const hs_grid *grid, const bool staggered[HS_AXES]) {
    hs_box points = hs_grid_box(grid);
    HS_EACH_AXIS(axis)
        points.hi[axis] += staggered[axis] && !grid->periodic[axis];
    return points;
}

hs_status hs_grid_check_place(const hs_grid *grid, int axis, double coordinate, hs_place place,
                              hs_error *error) {
    const double cells = (coordinate - grid->origin[axis]) / grid->spacing[axis],
                 count = (double)grid->cells[axis];
    if (cells >= -NEAR && cells <= count + NEAR)
        return HS_OK;
    return hs_fail_at(error, place, "%c = %.15g is outside the grid, which goes from %.15g to %.15g",
                      grid->name[axis], coordinate, grid->origin[axis],
                      grid->origin[axis] + count * grid->spacing[axis]);
}

int64_t hs_grid_locate(const hs_grid *grid, int axis, bool faces, double coordinate, double *fraction) {
    const double cells = (coordinate - grid->origin[axis]) / grid->spacing[axis] - (faces ? 0 : 0.5);
    const bool on_a_point = fabs(cells - rint(cells)) <= 2 * NEAR;
    *fraction = on_a_point ? 0 : cells - floor(cells);
    return (int64_t)(on_a_point ? rint(cells) : floor(cells));
}

hs_status hs_reader_axes(hs_reader *reader, const hs_tree *list, bool chosen[HS_AXES]) {
    const hs_grid *grid = &reader->deck->grid;
    const char *names[] = {"x", "y", "z", nullptr};
    names[grid->dimensions] = nullptr;
    for (int i = 0; i < hs_tree_length(list); i++) {
        const hs_tree *item = hs_tree_at(list, i);
        int choice = 0;
        HS_TRY(hs_tree_choose(item, "axis", names, &choice, reader->error));
        const int axis = hs_grid_axis(grid, names[choice]);
        if (chosen[axis])
            return hs_fail_at(reader->error, item->place, "the axis %s is listed twice", names[choice]);
        chosen[axis] = true;
    }
    return HS_OK;
}

/* An axis's item of a list that has one for each axis, or one for all. */
static const hs_tree *item_for(const hs_tree *list, char name) {
    return list ? hs_tree_at(list, hs_tree_length(list) == 1 ? 0 : name - 'x') : nullptr;
}

static hs_name *add_axis_name(hs_reader *reader, const char *prefix, int axis, hs_name_kind kind) {
    const char *text = hs_arena_format(reader->arena, "%s%c", prefix, reader->deck->grid.name[axis]);
    hs_name *name = hs_reader_add_built_in(reader, text, kind);
    name->index = axis;
    return name;
}

static void declare_axis(hs_reader *reader, const hs_tree *tree, int axis) {
    const char letter = reader->deck->grid.name[axis];
    const hs_tree *size = item_for(hs_tree_get(tree, "size"), letter);
    add_axis_name(reader, "", axis, HS_NAME_COORDINATE);
    add_axis_name(reader, "i", axis, HS_NAME_INDEX);
    hs_name *n = add_axis_name(reader, "n", axis, HS_NAME_CONSTANT);
    hs_name *d = add_axis_name(reader, "d", axis, HS_NAME_CONSTANT);
    add_axis_name(reader, "the origin of ", axis, HS_NAME_CONSTANT)->tree =
        item_for(hs_tree_get(tree, "origin"), letter);
    n->tree = item_for(hs_tree_get(tree, "cells"), letter);
    d->value = 1;
    d->tree = size ? size : item_for(hs_tree_get(tree, "spacing"), letter);
    d->divisor = size ? n->tree : nullptr;
}

hs_status hs_reader_declare_grid(hs_reader *reader, const hs_tree *tree) {
    static const char *const keys[] = {"cells", "size", "spacing", "origin", "periodic", nullptr};
    static const char *const by_axis[] = {"size", "spacing", "origin"};
    static const char names[HS_AXES][HS_AXES] = {{'x', 0, 0}, {'x', 0, 'y'}, {'x', 'y', 'z'}};
    hs_grid *grid = &reader->deck->grid;
    hs_error *error = reader->error;
    HS_TRY(hs_tree_expect_keys(tree, "'grid'", keys, error));
    const hs_tree *cells = hs_tree_get(tree, "cells");
    grid->dimensions = hs_tree_length(cells);
    if (grid->dimensions < 1 || grid->dimensions > HS_AXES)
        return hs_fail_at(error, cells ? cells->place : tree->place,
                          "the grid needs 'cells': 1 to 3 numbers");
    if (hs_tree_get(tree, "size") && hs_tree_get(tree, "spacing"))
        return hs_fail_at(error, hs_tree_get(tree, "spacing")->place,
                          "give the grid 'size' or 'spacing', not both");
    for (int i = 0; i < HS_COUNT(by_axis); i++) {
        const hs_tree *list = hs_tree_get(tree, by_axis[i]);
        if (list && hs_tree_length(list) != 1 && hs_tree_length(list) != grid->dimensions)
            return hs_fail_at(error, list->place, "'%s' has %d numbers, but the grid is %dD", by_axis[i],
                              hs_tree_length(list), grid->dimensions);
    }
    HS_EACH_AXIS(axis) {
        grid->name[axis] = names[grid->dimensions - 1][axis];
        grid->cells[axis] = 1;
        grid->spacing[axis] = 1;
        if (grid->name[axis])
            declare_axis(reader, tree, axis);
    }
    return hs_reader_axes(reader, hs_tree_get(tree, "periodic"), grid->periodic);
}

hs_status hs_reader_settle_grid(hs_reader *reader, const hs_tree *tree) {
    hs_grid *grid = &reader->deck->grid;
    const hs_tree *cells = hs_tree_get(tree, "cells"), *size = hs_tree_get(tree, "size");
    double volume = 1;
    HS_EACH_AXIS(axis) {
        const char letter = grid->name[axis];
        if (!letter)
            continue;
        HS_TRY(hs_reader_count(reader, item_for(cells, letter), "a count of cells", 1, MOST_CELLS_ALONG,
                               &grid->cells[axis]));
        HS_TRY(hs_reader_positive(reader, item_for(size ? size : hs_tree_get(tree, "spacing"), letter),
                                  size ? "the size" : "the spacing", &grid->spacing[axis]));
        if (size)
            grid->spacing[axis] /= (double)grid->cells[axis];
        HS_TRY(hs_reader_number(reader, item_for(hs_tree_get(tree, "origin"), letter), &grid->origin[axis]));
        volume *= (double)grid->cells[axis];
    }
    if (volume > MOST_CELLS)
        return hs_fail_at(reader->error, cells->place, "%.3g cells are past the limit of %g", volume,
                          MOST_CELLS);
    return HS_OK;
}
