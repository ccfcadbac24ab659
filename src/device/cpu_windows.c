#include "device/cpu_windows.h"

#include "call.h"
#include "tap_table.h"
#include "total.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

static char *in_window(hs_window window, int64_t x, int64_t y, int64_t plane) {
    return window.planes[plane] + (window.origin + y * window.pitch + x) * window.word;
}

/* The program is built for any processor of its family, but copies gain much from the widest vectors. */
#if defined __x86_64__ && defined __GLIBC__
#define FOR_WIDEST_VECTORS [[gnu::target_clones("avx512f", "avx2", "default")]]
#else
#define FOR_WIDEST_VECTORS
#endif

typedef struct {
    char *first;
    int64_t pitch;
} rows;

FOR_WIDEST_VECTORS static void copy_rows(rows to, rows from, int64_t bytes, int64_t height) {
    typedef char line __attribute__((vector_size(HS_VECTOR_BYTES), aligned(1), may_alias));
    const int64_t last = bytes - HS_VECTOR_BYTES;
    for (int64_t y = 0; y < height; y++) {
        char *const target = to.first + y * to.pitch;
        const char *const source = from.first + y * from.pitch;
        for (int64_t done = 0; done < last; done += HS_VECTOR_BYTES)
            *(line *)(target + done) = *(const line *)(source + done);
        if (last >= 0)
            *(line *)(target + last) = *(const line *)(source + last);
        else
            memcpy(target, source, (size_t)bytes);
    }
}

/* A line that goes straight to memory need not be read first. */
static void stream_rows(rows to, rows from, int64_t bytes, int64_t height) {
    for (int64_t y = 0; y < height; y++) {
        char *const target = to.first + y * to.pitch;
        const char *const source = from.first + y * from.pitch;
        int64_t done = 0;
#ifdef __SSE2__
        if ((done = hs_min(bytes, (int64_t)(-(uintptr_t)target % HS_VECTOR_BYTES))))
            memcpy(target, source, (size_t)done);
        for (; done + HS_VECTOR_BYTES <= bytes; done += HS_VECTOR_BYTES)
#pragma GCC unroll 4
            for (size_t part = 0; part < HS_VECTOR_BYTES / sizeof(__m128i); part++)
                _mm_stream_si128((__m128i *)(target + done) + part,
                                 _mm_loadu_si128((const __m128i *)(source + done) + part));
#endif
        if (done < bytes)
            memcpy(target + done, source + done, (size_t)(bytes - done));
    }
}

void hs_window_fence() {
#ifdef __SSE2__
    _mm_sfence();
#endif
}

typedef struct {
    enum { LOAD, STORE, STREAM } errand;
    hs_window window;
    hs_cpu_array array;
} mover;

/* `corner` is where the box starts in the window. */
static void move(const mover *m, hs_box box, const int64_t corner[HS_AXES]) {
    const hs_window window = m->window;
    const hs_pieces pieces = hs_layout_pieces(m->array.layout, box);
    for (const hs_piece *piece = pieces.items; piece < pieces.items + pieces.count; piece++) {
        const int64_t bytes = hs_box_length(piece->box, 0) * window.word,
                      height = hs_box_length(piece->box, 1);
        int64_t at[HS_AXES];
        HS_EACH_AXIS(axis)
            at[axis] = corner[axis] + piece->box.lo[axis] - box.lo[axis];
        for (int64_t z = 0; z < hs_box_length(piece->box, 2); z++) {
            const rows far = {
                hs_host_pointer(m->array.origin, (piece->first + z * piece->plane) * window.word),
                piece->pitch * window.word};
            const rows near = {in_window(window, at[0], at[1], at[2] + z), window.pitch * window.word};
            if (m->errand == LOAD)
                copy_rows(near, far, bytes, height);
            else if (m->errand == STORE)
                copy_rows(far, near, bytes, height);
            else
                stream_rows(far, near, bytes, height);
        }
    }
}

/* Cuts the box into parts that do not wrap, along this axis and those before it. */
static void move_wrapped(const hs_plan *plan, const mover *m, hs_box box, int64_t corner[HS_AXES], int axis) {
    while (axis >= 0 &&
           (!plan->wraps[axis] || (box.lo[axis] >= 0 && box.hi[axis] <= plan->model->deck->grid.cells[axis])))
        axis--;
    if (axis < 0) {
        move(m, box, corner);
        return;
    }
    const int64_t period = plan->model->deck->grid.cells[axis], start = corner[axis];
    for (int64_t at = box.lo[axis], count = 0; at < box.hi[axis]; at += count) {
        const int64_t from = hs_modulo(at, period);
        count = hs_min(box.hi[axis] - at, period - from);
        corner[axis] = start + at - box.lo[axis];
        move_wrapped(plan, m, hs_box_with(box, axis, from, from + count), corner, axis - 1);
    }
    corner[axis] = start;
}

void hs_window_load(const hs_plan *plan, hs_window window, hs_cpu_array array, hs_box box) {
    move_wrapped(plan, &(mover){LOAD, window, array}, box, (int64_t[]){box.lo[0], box.lo[1], 0}, HS_AXES - 1);
}

void hs_window_store(hs_window window, hs_cpu_array array, hs_box box, bool streams) {
    /* The rows of a layer are mostly too short to fill lines. */
    move(&(mover){streams && array.layout.lo[0] == array.layout.hi[0] ? STREAM : STORE, window, array}, box,
         (int64_t[]){box.lo[0], box.lo[1], 0});
}

void hs_window_close(hs_window window, const hs_frame *frame, hs_box box, hs_reach rim) {
    const int64_t width = hs_box_length(box, 0) * window.word, height = hs_box_length(box, 1);
    const int64_t pitch = window.pitch * window.word;
    for (int64_t z = 0; z < hs_box_length(box, 2); z++) {
        char *const first = in_window(window, box.lo[0], box.lo[1], z);
        for (int64_t done = 0; frame->closed[0] && done < rim.lo[0] * window.word; done += HS_RIM_BYTES)
            for (char *to = first - done - HS_RIM_BYTES, *end = to + height * pitch; to < end; to += pitch)
                memcpy(to, to + width, HS_RIM_BYTES);
        for (int64_t done = 0; frame->closed[0] && done < rim.hi[0] * window.word; done += HS_RIM_BYTES)
            for (char *to = first + width + done, *end = to + height * pitch; to < end; to += pitch)
                memcpy(to, to - width, HS_RIM_BYTES);
        char *const row = first - (frame->closed[0] ? rim.lo[0] * window.word : 0);
        const size_t bytes = (size_t)(first - row + width + (frame->closed[0] ? rim.hi[0] * window.word : 0));
        for (int64_t y = -1; frame->closed[1] && y >= -rim.lo[1]; y--)
            memcpy(row + y * pitch, row + (y + height) * pitch, bytes);
        for (int64_t y = 0; frame->closed[1] && y < rim.hi[1]; y++)
            memcpy(row + (y + height) * pitch, row + y * pitch, bytes);
    }
}

static void add_row(hs_total *total, const void *row, int64_t count, int word) {
    for (int64_t x = 0; x < count; x++)
        hs_total_add(total, hs_load_number(row, x, word));
}

/* NaN is greater than any number. */
#define DEFINE_GREATEST(real)                                                                                \
    FOR_WIDEST_VECTORS static double greatest_##real(const real *values, int64_t count) {                    \
        real most = -INFINITY;                                                                               \
        int unordered = 0;                                                                                   \
        _Pragma("omp simd reduction(max : most) reduction(| : unordered)") for (int64_t i = 0; i < count;    \
                                                                                i++) {                       \
            most = values[i] > most ? values[i] : most;                                                      \
            unordered |= values[i] != values[i];                                                             \
        }                                                                                                    \
        return unordered ? NAN : most;                                                                       \
    }
DEFINE_GREATEST(float)
DEFINE_GREATEST(double)

static void raise_to_row(hs_total *total, const void *row, int64_t count, int word) {
    const unsigned long long key =
        hs_total_key(word == 4 ? greatest_float(row, count) : greatest_double(row, count));
    total->words[0] = key > total->words[0] ? key : total->words[0];
}

static void tap_row(uintptr_t taps, const int *table, hs_window window, hs_box box, int64_t y, int64_t z) {
    const int *xs = hs_taps_x(table);
    for (int end = 0, n = hs_taps_find(table, (int)box.lo[0], (int)y, (int)(box.lo[2] + z), &end);
         n < end && xs[n] < box.hi[0]; n++)
        memcpy(hs_host_pointer(taps, n * window.word), in_window(window, xs[n], y, z), (size_t)window.word);
}

void hs_window_sink(hs_window window, hs_sink sink, const uint64_t operands[2], hs_box box) {
    for (int64_t z = 0; z < hs_box_length(box, 2); z++)
        for (int64_t y = box.lo[1]; y < box.hi[1]; y++)
            if (sink == HS_SINK_TAP)
                tap_row(operands[0], hs_host_pointer(operands[1], 0), window, box, y, z);
            else
                (sink == HS_SINK_SUM ? add_row : raise_to_row)(hs_host_pointer(operands[0], 0),
                                                               in_window(window, box.lo[0], y, z),
                                                               hs_box_length(box, 0), window.word);
}
