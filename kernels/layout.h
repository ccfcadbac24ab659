/* Where a point is in an array. Rows and planes are padded, and a field in a layer has a hole: a box
 * of points that are 0, for which there is no memory. */
#ifndef HS_KERNELS_LAYOUT_H
#define HS_KERNELS_LAYOUT_H

typedef struct {
    long long pitch, plane; /* as if there were no hole */
    int lo[3], hi[3];       /* of the hole */
    int through;            /* a bit for each axis along which it holds every index that will be asked for */
    int filled;             /* the hole has memory after all, which is never used */
} hs_layout;

HS_INLINE int hs_along_hole(const hs_layout layout, int axis, int index) {
    return (layout.through >> axis & 1) || (index >= layout.lo[axis] && index < layout.hi[axis]);
}

/* How much of the hole's length comes before an index. */
HS_INLINE int hs_into_hole(const hs_layout layout, int axis, int index) {
    return (layout.through >> axis & 1 ? index : hs_clamp(index, layout.lo[axis], layout.hi[axis])) -
           layout.lo[axis];
}

HS_INLINE int hs_in_hole(const hs_layout layout, int x, int y, int z) {
    return hs_along_hole(layout, 0, x) && hs_along_hole(layout, 1, y) && hs_along_hole(layout, 2, z);
}

/* From where the point (0, 0, 0) would be. A point with no memory has the offset of the next. */
HS_INLINE long long hs_layout_offset(const hs_layout layout, int x, int y, int z) {
    if (layout.filled)
        return z * layout.plane + (y * layout.pitch + x);
    const long long width = layout.hi[0] - layout.lo[0], height = layout.hi[1] - layout.lo[1];
    const long long in_plane =
        hs_into_hole(layout, 1, y) * width + (hs_along_hole(layout, 1, y) ? hs_into_hole(layout, 0, x) : 0);
    return z * layout.plane - hs_into_hole(layout, 2, z) * (width * height) +
           (y * layout.pitch + x - (hs_along_hole(layout, 2, z) ? in_plane : 0));
}

#endif
