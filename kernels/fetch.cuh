/* Packs a selection of the points of an array, whose offset 0 is at `origin`. */

template <typename real>
HS_INLINE void hs_fetch(const real *origin, const hs_selection *selection, real *packed) {
    const int width = selection->count[0], height = selection->count[1],
              count = width * height * selection->count[2];
    for (int n = blockIdx.x * blockDim.x + threadIdx.x; n < count; n += gridDim.x * blockDim.x) {
        long long offset = 0;
        const int stored =
            hs_selection_offset(selection, n % width, n / width % height, n / width / height, &offset);
        packed[n] = stored ? origin[offset] : 0;
    }
}

extern "C" __global__ void hs_fetch_any(const void *origin, int word, hs_selection selection, void *packed) {
    if (word == 4)
        hs_fetch((const float *)origin, &selection, (float *)packed);
    else
        hs_fetch((const double *)origin, &selection, (double *)packed);
}
