#include "plan/storage.h"

/* In 1D there is no pitch. */
hs_layout hs_layout_make(hs_box stored, hs_box room, int dimensions, hs_box hole) {
    hs_layout layout = {.pitch = dimensions > 1 ? hs_box_length(room, 0) : 0};
    layout.plane = layout.pitch * hs_box_length(room, 1);
    hole = hs_box_overlap(hole, stored);
    HS_EACH_AXIS(axis) {
        layout.lo[axis] = hs_box_empty(hole) ? 0 : (int)hole.lo[axis];
        layout.hi[axis] = hs_box_empty(hole) ? 0 : (int)hole.hi[axis];
    }
    return layout;
}

static void add_piece(hs_layout layout, hs_box box, hs_pieces *pieces) {
    if (hs_box_empty(box))
        return;
    const int64_t first = hs_layout_at(layout, box.lo);
    pieces->items[pieces->count++] =
        (hs_piece){box, first, hs_layout_at(layout, hs_box_move(box, 1, 1).lo) - first,
                   hs_layout_at(layout, hs_box_move(box, 2, 1).lo) - first};
}

hs_pieces hs_layout_pieces(hs_layout layout, hs_box box) {
    hs_pieces pieces;
    pieces.count = 0;
    if (layout.lo[0] == layout.hi[0]) {
        add_piece(layout, box, &pieces);
        return pieces;
    }
    for (int axis = HS_AXES - 1; axis >= 0; axis--) {
        const int64_t lo = hs_within(layout.lo[axis], box.lo[axis], box.hi[axis]),
                      hi = hs_within(layout.hi[axis], lo, box.hi[axis]);
        add_piece(layout, hs_box_with(box, axis, box.lo[axis], lo), &pieces);
        add_piece(layout, hs_box_with(box, axis, hi, box.hi[axis]), &pieces);
        box = hs_box_with(box, axis, lo, hi);
    }
    return pieces;
}
