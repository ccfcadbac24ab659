/* A block's tile, and how its threads move values. Every loop here has a constant count, and is
 * unrolled so that the arrays stay in registers. */

#define HS_EACH(i, count) _Pragma("unroll") for (int i = 0; i < (count); i++)

struct hs_tile {
    int lo[3], hi[3]; /* the points that the block stores */
    int left, top;    /* its first thread's first point, which may be in the halo */
    int x, y;         /* this thread's */
};

/* Gives the place where the tile starts, which is aligned even where its first point is not. */
HS_INLINE int hs_cover_tile(const hs_cover &cover, int number, int size, int alignment, int &lo, int &hi) {
    const int range = (number >= cover.first[1]) + (number >= cover.first[2]);
    const int from = cover.from[range], to = cover.to[range], first = cover.first[range];
    const int start = (alignment & (alignment - 1) ? from - hs_wrap(from, alignment) : from & -alignment) +
                      (number - first) * size;
    lo = max(start, from);
    hi = min(start + size, to);
    return start;
}

template <int CELLS, int ROWS, int LANES, int ALIGN_X, int ALIGN_Y, int HALO_X, int HALO_Y, int USEFUL_X,
          int USEFUL_Y>
HS_INLINE hs_tile hs_tile_place(const hs_launch &launch) {
    const hs_cover *covers = launch.covers;
    const unsigned row = (unsigned long long)blockIdx.x * covers[0].factor >> covers[0].shift;
    const unsigned piece = (unsigned long long)row * covers[1].factor >> covers[1].shift;
    hs_tile tile;
    tile.left = hs_cover_tile(covers[0], blockIdx.x - row * covers[0].tiles, USEFUL_X, ALIGN_X, tile.lo[0],
                              tile.hi[0]) -
                HALO_X;
    tile.top =
        hs_cover_tile(covers[1], row - piece * covers[1].tiles, USEFUL_Y, ALIGN_Y, tile.lo[1], tile.hi[1]) -
        HALO_Y;
    hs_cover_tile(covers[2], piece, launch.chunk, 1, tile.lo[2], tile.hi[2]);
    tile.x = tile.left + (int)(threadIdx.x % LANES) * CELLS;
    tile.y = tile.top + (int)(threadIdx.x / LANES) * ROWS;
    return tile;
}

/* The launches of one pass run side by side. The next pass waits only for the last of them, so each ends
 * no sooner than the one before it. */
HS_INLINE void hs_pass_begin(const hs_launch &launch) {
    if (!launch.beside)
        hs_await_kernel_before();
    hs_let_next_start();
}

HS_INLINE void hs_pass_end(const hs_launch &launch) {
    if (launch.beside && blockIdx.x == gridDim.x - 1)
        hs_await_kernel_before();
}

HS_INLINE bool hs_within(const hs_tile &tile, int axis, int lo, int hi) {
    return tile.lo[axis] >= lo && tile.hi[axis] <= hi;
}

HS_INLINE bool hs_stores(const hs_tile &tile, int axis, int index, int count = 1) {
    return index + count > tile.lo[axis] && index < tile.hi[axis];
}

/* Whether first + own is `index`. A thread's first point is `halo` short of a multiple of `count`, which
 * settles it for most of its points. */
HS_INLINE bool hs_at(int count, int halo, int first, int own, int index) {
    return (index - own + halo) % count == 0 && first == index - own;
}

/* The widest piece of a thread's row that one instruction moves. */
template <int CELLS, typename real> struct hs_piece {
    static constexpr int cells = CELLS * sizeof(real) < 16 ? CELLS : 16 / sizeof(real);
    static constexpr int count = CELLS / cells;
    struct alignas(cells * sizeof(real)) vector {
        real values[cells];
    };
};

/* From aligned memory, whose pieces are `stride` pieces apart. */
template <int CELLS, typename real> HS_INLINE void hs_load(real *row, const real *memory, int stride = 1) {
    typedef hs_piece<CELLS, real> piece;
    HS_EACH(p, piece::count) {
        const typename piece::vector loaded = ((const typename piece::vector *)memory)[p * stride];
        HS_EACH(j, piece::cells) row[p * piece::cells + j] = loaded.values[j];
    }
}

template <int CELLS, typename real> HS_INLINE void hs_store(real *memory, const real *row, int stride = 1) {
    typedef hs_piece<CELLS, real> piece;
    HS_EACH(p, piece::count) {
        typename piece::vector stored;
        HS_EACH(j, piece::cells) stored.values[j] = row[p * piece::cells + j];
        ((typename piece::vector *)memory)[p * stride] = stored;
    }
}

/* How far off a thread's neighbour is, where PERIOD threads go once round an axis. PERIOD is 0 where they do
 * not. */
template <int PERIOD> HS_INLINE int hs_hop(int own, int hop) {
    return PERIOD ? hs_wrap(own + hop, PERIOD + !PERIOD) - own : hop;
}

/* Rows that pass between threads. There are two halves, so that one barrier an iteration is enough.
 * A half keeps each piece of all its rows together, so that a warp's accesses meet no bank twice. */
template <int CELLS, int LANES, int SLAB, int SLABS, int SPARE_ROWS, int PERIOD, typename real>
struct hs_board {
    typedef hs_piece<CELLS, real> piece;
    static constexpr int stride = SLABS * SLAB + 2 * SPARE_ROWS * LANES;

    HS_INLINE real *place(int half, int slab, int hop) {
        HS_SHARED(memory);
        const int index = half * piece::count * stride + slab * SLAB + (SPARE_ROWS + hop) * LANES;
        return (real *)memory + (index + (int)threadIdx.x) * piece::cells;
    }
    HS_INLINE void post(int half, int slab, const real *row) {
        hs_store<CELLS>(place(half, slab, 0), row, stride);
    }
    /* What the thread `hop` rows of threads further along y has posted. */
    HS_INLINE void fetch(real *row, int half, int slab, int hop) {
        hs_load<CELLS>(row, place(half, slab, hs_hop<PERIOD>(threadIdx.x / LANES, hop)), stride);
    }
};

/* The value that the thread HOP lanes further along x has. */
template <int HOP, int LANES, int PERIOD, typename real> HS_INLINE real hs_beside(real value) {
    if (PERIOD)
        return __shfl_sync(~0U, value, (int)(threadIdx.x % 32) + hs_hop<PERIOD>(threadIdx.x % LANES, HOP));
    return HOP > 0 ? __shfl_down_sync(~0U, value, HOP & 31) : __shfl_up_sync(~0U, value, -HOP & 31);
}

/* Puts a thread's own points in the middle of a plane that has room for its neighbours'. */
template <int Y, int X, typename real, int HEIGHT, int WIDTH, int ROWS, int CELLS>
HS_INLINE void hs_surround(real (&wide)[HEIGHT][WIDTH], const real (&own)[ROWS][CELLS]) {
    HS_EACH(r, ROWS) HS_EACH(j, CELLS) wide[Y + r][X + j] = own[r][j];
}

/* Makes each plane of a window one iteration older. */
template <typename real, int PLANES, int ROWS, int CELLS>
HS_INLINE void hs_age(real (&window)[PLANES][ROWS][CELLS]) {
    HS_EACH(p, PLANES - 1)
    HS_EACH(r, ROWS) HS_EACH(j, CELLS) window[PLANES - 1 - p][r][j] = window[PLANES - 2 - p][r][j];
}
