/* Finds the first value of a box that is not finite. `array` points at the box's first point, and
 * `*first` becomes the least of itself and that value's number in the box. */

template <typename real>
HS_INLINE void hs_scan(const real *array, long long width, long long height, long long depth, long long pitch,
                       long long plane, unsigned long long *first) {
    enum { SPAN = 1024 }; /* points that a warp takes at a time */
    const long long spans = (width + SPAN - 1) / SPAN, warps = (long long)gridDim.x * blockDim.x / 32;
    for (long long n = ((long long)blockIdx.x * blockDim.x + threadIdx.x) / 32; n < spans * height * depth;
         n += warps) {
        const long long row = n / spans, x = n % spans * SPAN;
        const long long start = row / height * plane + row % height * pitch + x;
        const int count = width - x < SPAN ? (int)(width - x) : SPAN;
        int found = SPAN;
#pragma unroll 8
        for (int i = threadIdx.x % 32; i < count; i += 32)
            found = array[start + i] - array[start + i] != 0 && i < found ? i : found;
        if (found < SPAN) {
            atomicMin(first, (unsigned long long)(row * width + x + found));
            return;
        }
    }
}

extern "C" __global__ void hs_scan_any(const void *array, int word, long long width, long long height,
                                       long long depth, long long pitch, long long plane,
                                       unsigned long long *first) {
    if (word == 4)
        hs_scan((const float *)array, width, height, depth, pitch, plane, first);
    else
        hs_scan((const double *)array, width, height, depth, pitch, plane, first);
}
