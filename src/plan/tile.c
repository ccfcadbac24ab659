#include "plan/tile.h"

bool hs_pipeline_meets(const hs_pass *pass, const hs_pipeline *pipeline) {
    return pipeline->slab_count || pass->shape.rings > HS_RINGS_NONE;
}

hs_reach hs_tile_reach(const hs_pass *pass, const hs_pipeline *pipeline) {
    hs_reach reach = {};
    for (int t = 0; t < pass->task_count; t++)
        if (!pipeline->timings[t].ring)
            reach = hs_reach_widest(reach, pipeline->timings[t].reach);
    return reach;
}

hs_box hs_ring_box(const hs_pass *pass, const hs_timing *timing) {
    const hs_shape *shape = &pass->shape;
    const int alignment = hs_tile_start(pass), halo = pass->halo[0],
              sector = HS_SECTOR_BYTES / pass->graph->word;
    const int64_t left = halo - hs_round_up(halo + timing->rim.lo[0], alignment),
                  right =
                      halo + hs_round_up(shape->lanes * shape->cells + timing->rim.hi[0] - halo, alignment);
    const bool shifted = timing->ring && !hs_tile_on_sectors(pass);
    return (hs_box){{left, -timing->rim.lo[1], 0},
                    {shifted ? left + hs_round_up(right - left + sector / 2, sector) : right,
                     shape->threads / shape->lanes * shape->rows + timing->rim.hi[1], 1}};
}

int64_t hs_ring_start(const hs_pass *pass, const hs_pipeline *pipeline, int task) {
    const hs_shape *shape = &pass->shape;
    const int64_t posted =
        (int64_t)pipeline->places * hs_slab_pitch(pass, pipeline) + 2 * pipeline->spare_rows * shape->lanes;
    int64_t values = hs_round_up((pipeline->barriers ? 1 : 2) * posted * shape->cells, HS_LINE_BYTES / 4);
    for (int t = 0; t < task; t++)
        if (pipeline->timings[t].ring)
            values += pipeline->timings[t].ring * hs_box_volume(hs_ring_box(pass, &pipeline->timings[t]));
    return values * pass->graph->word;
}

hs_ranges hs_tile_ranges(const hs_pass *pass, hs_box box, int axis) {
    box = hs_box_overlap(box, pass->region);
    const bool has_gap = hs_box_length(pass->gap, axis) > 0;
    const hs_box middle = has_gap                                      ? pass->gap
                          : axis == 2 && hs_box_length(pass->clear, 2) ? pass->clear
                                                                       : box;
    const int64_t lo = box.lo[axis], hi = hs_max(lo, box.hi[axis]);
    const int64_t first = hs_within(middle.lo[axis], lo, hi), end = hs_within(middle.hi[axis], first, hi);
    const int alignments[] = {hs_tile_start(pass), hs_tile_row_alignment(pass), 1};
    hs_ranges ranges = {.from = {first, lo, end}, .to = {has_gap ? first : end, first, hi}};
    for (int r = 0; r < HS_RANGES; r++) {
        const int64_t start = ranges.from[r] - hs_modulo(ranges.from[r], alignments[axis]);
        if (ranges.to[r] > ranges.from[r])
            ranges.tiles[r] =
                hs_ceil_div(ranges.to[r] - start, axis < 2 ? pass->useful[axis] : pass->shape.chunk);
        ranges.total += ranges.tiles[r];
    }
    return ranges;
}
