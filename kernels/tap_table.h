/* A probe's taps, for the code that computes a row to find those in it.
 *
 * The table starts with the first row and plane that hold a tap, and their numbers. Then for each of
 * those rows, and one more, comes the number of its first tap; and then each tap's x. */
#ifndef HS_KERNELS_TAP_TABLE_H
#define HS_KERNELS_TAP_TABLE_H

enum { HS_TAPS_Y, HS_TAPS_Z, HS_TAPS_ROWS, HS_TAPS_PLANES, HS_TAPS_HEADER };

HS_INLINE const int *hs_taps_x(const int *table) {
    return table + HS_TAPS_HEADER + (long long)table[HS_TAPS_ROWS] * table[HS_TAPS_PLANES] + 1;
}

/* Gives the first tap of a row that is at x or past it, and the end of the row's taps. */
HS_INLINE int hs_taps_find(const int *table, int x, int y, int z, int *end) {
    const int row = y - table[HS_TAPS_Y], plane = z - table[HS_TAPS_Z];
    *end = 0;
    if (row < 0 || row >= table[HS_TAPS_ROWS] || plane < 0 || plane >= table[HS_TAPS_PLANES])
        return 0;
    const int *starts = table + HS_TAPS_HEADER + (long long)plane * table[HS_TAPS_ROWS] + row;
    int low = starts[0], high = *end = starts[1];
    while (low < high) {
        const int middle = (low + high) / 2;
        if (hs_taps_x(table)[middle] < x)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

#endif
