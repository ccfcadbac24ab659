/* Some points of an array, evenly spaced along each axis. */
#ifndef HS_KERNELS_SELECTION_H
#define HS_KERNELS_SELECTION_H

typedef struct {
    hs_layout layout;
    int first[3], stride[3], count[3];
} hs_selection;

/* Of the point that is so many strides from the first. False where it is in the hole, and so is 0. */
HS_INLINE int hs_selection_offset(const hs_selection *selection, int x, int y, int z, long long *offset) {
    x = selection->first[0] + x * selection->stride[0];
    y = selection->first[1] + y * selection->stride[1];
    z = selection->first[2] + z * selection->stride[2];
    *offset = hs_layout_offset(selection->layout, x, y, z);
    return !hs_in_hole(selection->layout, x, y, z);
}

#endif
