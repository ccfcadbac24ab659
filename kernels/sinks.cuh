/* What a thread does with the values of a layer, a reduction or a probe. Every thread of a warp must
 * finish a reduction. */

template <typename real>
HS_INLINE real hs_layer_value(const real *array, const hs_layout layout, int x, int y, int z) {
    return hs_in_hole(layout, x, y, z) ? 0 : array[hs_layout_offset(layout, x, y, z)];
}

/* Values gather without loss in a few doubles, each holding what the one before had to round off. Only
 * what is left after that goes to the total in memory. */
template <typename real> struct hs_sum {
    static constexpr int count = sizeof(real) == 4 ? 2 : 3;
    static constexpr double largest = 1e280; /* so that no part overflows */
    hs_total *total;
    double parts[count];

    HS_INLINE real nothing() {
        return 0;
    }
    /* Gives what is left over. */
    __device__ __forceinline__ double absorb(double value) {
        HS_EACH(i, count) {
            const double sum = parts[i] + value, taken = sum - parts[i];
            value = (parts[i] - (sum - taken)) + (value - taken);
            parts[i] = sum;
        }
        return value;
    }
    __device__ __forceinline__ void add(double value) {
        if (fabs(value) < largest)
            value = absorb(value);
        if (value != 0)
            hs_total_add(total, value);
    }
    /* It is seldom needed, so its code is short rather than quick. */
    template <int COUNT> __device__ __forceinline__ void add_in_turn(const real (&values)[COUNT]) {
#pragma unroll 1
        for (int i = 0; i < COUNT; i++) {
            real value = values[0];
            HS_EACH(j, COUNT) value = i == j ? values[j] : value;
            add(value);
        }
    }
    /* A thread's points of a plane go together, since a branch for each would stall it. Most sums of floats
     * in a double are exact, which shows in that rounding down and rounding up agree. */
    template <int COUNT> __device__ __forceinline__ void add(const float (&values)[COUNT]) {
        double down = values[0], up = down;
        HS_EACH(i, COUNT - 1) {
            down = __dadd_rd(down, values[i + 1]);
            up = __dadd_ru(up, values[i + 1]);
        }
        const double sum = __dadd_ru(parts[0], up);
        if (__builtin_expect(sum - __dadd_rd(parts[0], down) == 0, 1))
            parts[0] = sum;
        else if (COUNT == 1 || up == down)
            add(up);
        else
            add_in_turn(values);
    }
    template <int COUNT> __device__ __forceinline__ void add(const double (&values)[COUNT]) {
        hs_sum trial = *this;
        bool fits = true;
        HS_EACH(i, COUNT) fits &= (fabs(values[i]) < largest) & (trial.absorb(values[i]) == 0);
        if (__builtin_expect(fits, 1))
            *this = trial;
        else
            add_in_turn(values);
    }
    __device__ __forceinline__ void finish() {
#pragma unroll 1
        for (int hop = 1; hop < 32; hop *= 2) {
            double theirs[count];
            HS_EACH(i, count) theirs[i] = __shfl_down_sync(~0U, parts[i], hop);
            if (threadIdx.x % (2 * hop) == 0)
                HS_EACH(i, count) add(theirs[i]);
        }
        HS_EACH(i, count) if (threadIdx.x % 32 == 0 && parts[i] != 0) hs_total_add(total, parts[i]);
    }
};

template <typename real> struct hs_maximum {
    hs_total *total;
    real most = nothing();

    HS_INLINE real nothing() {
        return (real)(-1.0 / 0.0);
    }
    __device__ __forceinline__ void add(real value) {
        most = (value > most) | (value != value) ? value : most;
    }
    template <int COUNT> __device__ __forceinline__ void add(const real (&values)[COUNT]) {
        HS_EACH(i, COUNT) add(values[i]);
    }
    __device__ __forceinline__ void finish() {
        for (int hop = 1; hop < 32; hop *= 2)
            add(__shfl_down_sync(~0U, most, hop));
        if (threadIdx.x % 32 == 0)
            atomicMax(total->words, hs_total_key(most));
    }
};

/* Writes those of a thread's cells, from x on, that are taps and that the tile stores. */
template <int CELLS, typename real>
HS_INLINE void hs_tap(const hs_tile &tile, const int *table, real *taps, int x, int y, int z,
                      const real *row) {
    int end = 0;
    for (int tap = hs_taps_find(table, x, y, z, &end); tap < end && hs_taps_x(table)[tap] < x + CELLS;
         tap++) {
        const int at = hs_taps_x(table)[tap];
        real value = row[0];
        HS_EACH(j, CELLS) value = at == x + j ? row[j] : value;
        if (hs_stores(tile, 0, at))
            taps[tap] = value;
    }
}

/* Each lane of a warp looks at one of the tile's planes, of which there are no more than lanes. */
HS_INLINE bool hs_plane_has_taps(const hs_tile &tile, const int *table) {
    const int z = tile.lo[2] + (int)(threadIdx.x % 32), plane = z - table[HS_TAPS_Z];
    const int rows = table[HS_TAPS_ROWS], top = table[HS_TAPS_Y];
    const int first = hs_clamp(tile.lo[1] - top, 0, rows), last = hs_clamp(tile.hi[1] - top, 0, rows);
    if (z >= tile.hi[2] || plane < 0 || plane >= table[HS_TAPS_PLANES])
        return false;
    const int *starts = table + HS_TAPS_HEADER + (long long)plane * rows;
#pragma unroll 1
    for (int row = first, end = 0; starts[row] < starts[last]; row++) {
        const int tap = hs_taps_find(table, tile.lo[0], top + row, z, &end);
        if (tap < end && hs_taps_x(table)[tap] < tile.hi[0])
            return true;
    }
    return false;
}

HS_INLINE bool hs_tile_narrow(hs_tile &tile, bool wanted) {
    const unsigned planes = __ballot_sync(~0U, wanted);
    tile.hi[2] = tile.lo[2] + 32 - __clz(planes);
    tile.lo[2] += __ffs(planes) - 1;
    return planes;
}
