#include "model/views.h"

#include <string.h>

enum { IMAGE_SIDE = 1024, PLOT_POINTS = 1 << 16 };

static hs_view whole_view(const hs_grid *grid, const char *name, int source, const bool staggered[HS_AXES]) {
    hs_view view = {
        .name = name, .source = source, .stride = {1, 1, 1}, .points = hs_grid_points(grid, staggered)};
    memcpy(view.staggered, staggered, sizeof view.staggered);
    return view;
}

hs_view hs_view_whole(const hs_deck *deck, int field) {
    const hs_field *own = &deck->fields[field];
    hs_view view = whole_view(&deck->grid, own->name, field, own->staggered);
    view.units = own->units;
    return view;
}

/* Of two that are as near, the later. */
static int64_t nearest_point(const hs_grid *grid, const hs_view *view, int axis, double coordinate) {
    double fraction = 0;
    const int64_t before = hs_grid_locate(grid, axis, view->staggered[axis], coordinate, &fraction),
                  nearest = before + (fraction >= 0.5 - 1e-9);
    return grid->periodic[axis] && view->staggered[axis] ? hs_modulo(nearest, grid->cells[axis])
                                                         : hs_within(nearest, 0, view->points.hi[axis] - 1);
}

static void narrow(const hs_grid *grid, const hs_frames *frames, bool image, hs_view *view) {
    const int64_t side = hs_frames_axes(grid, frames) > 1 ? IMAGE_SIDE : PLOT_POINTS;
    HS_EACH_AXIS(axis) {
        int64_t *count = &view->points.hi[axis];
        if (frames->sliced[axis])
            view->first[axis] = nearest_point(grid, view, axis, frames->slice[axis]);
        else
            view->stride[axis] = image ? hs_ceil_div(*count, side) : frames->stride[axis];
        *count = frames->sliced[axis] ? 1 : hs_ceil_div(*count, view->stride[axis]);
    }
}

hs_views hs_views_make(const hs_deck *deck, hs_output_kind kind, const int *parities, hs_arena *arena) {
    const hs_grid *grid = &deck->grid;
    hs_views views = {.count = kind == HS_CHECKPOINT ? deck->field_count : deck->frames[kind].count};
    const hs_frames *frames = kind == HS_CHECKPOINT ? nullptr : &deck->frames[kind];
    views.items = HS_NEW(arena, hs_view, views.count);
    for (int i = 0; i < views.count; i++) {
        const int source = frames ? frames->subjects[i].source : i;
        bool staggered[HS_AXES];
        HS_EACH_AXIS(axis)
            staggered[axis] = source >= deck->field_count && grid->name[axis] &&
                              !(parities[source - deck->field_count] >> axis & 1);
        views.items[i] = source < deck->field_count
                             ? hs_view_whole(deck, source)
                             : whole_view(grid, frames->subjects[i].name, source, staggered);
        if (frames)
            narrow(grid, frames, kind == HS_IMAGE, &views.items[i]);
    }
    return views;
}

hs_box hs_view_part(const hs_view *view, hs_box source) {
    HS_EACH_AXIS(axis)
        source =
            hs_box_with(source, axis, hs_ceil_div(source.lo[axis] - view->first[axis], view->stride[axis]),
                        hs_ceil_div(source.hi[axis] - view->first[axis], view->stride[axis]));
    return hs_box_overlap(source, view->points);
}

double hs_view_coordinate(const hs_grid *grid, const hs_view *view, int axis, int64_t index) {
    const double point = (double)(view->first[axis] + index * view->stride[axis]);
    return grid->origin[axis] + (point + (view->staggered[axis] ? 0 : 0.5)) * grid->spacing[axis];
}

void hs_view_chunk(const hs_view *view, int64_t size[HS_AXES]) {
    int64_t room = HS_CHUNK_POINTS;
    HS_EACH_AXIS(axis) {
        const int64_t points = view->points.hi[axis];
        size[axis] =
            hs_ceil_div(points, hs_ceil_div(points, room)); /* equal, since the last is stored whole */
        room = size[axis] < points ? 1 : room / points;
    }
}

bool hs_view_piece(const hs_view *view, hs_box part, int64_t n, hs_box *piece) {
    int64_t size[HS_AXES];
    hs_view_chunk(view, size);
    hs_box chunks = part;
    HS_EACH_AXIS(axis)
        chunks.lo[axis] -= chunks.lo[axis] % size[axis];
    if (hs_box_empty(part) || n >= hs_box_tile_count(chunks, size))
        return false;
    *piece = hs_box_overlap(hs_box_tile(chunks, size, n), part);
    return true;
}
