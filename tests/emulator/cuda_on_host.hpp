/* As much of CUDA C++ as the emitted text uses, for the host's compiler. */
#include "thread.h"

/* The C library's own header, without the C++ library's, which takes far longer to compile. */
#define _GLIBCXX_INCLUDE_NEXT_C_HEADERS
#include <math.h>
#include <stdlib.h>

static emulated_thread *current_thread;

#define HS_EMULATED
#define memcpy __builtin_memcpy
#define __device__
#define __grid_constant__
#define __global__
#define __forceinline__ inline
#define __launch_bounds__(...)
#define threadIdx (current_thread->thread)
#define blockIdx (current_thread->block)
#define blockDim (current_thread->threads)
#define gridDim (current_thread->blocks)
#define HS_SHARED(name) unsigned char *name = current_thread->shared
#define __syncthreads() current_thread->barrier(current_thread)
#define __shfl_down_sync(mask, value, hop)                                                                   \
    (decltype(+(value)))current_thread->shuffle(current_thread, value, hop)
#define __shfl_sync(mask, value, lane) __shfl_down_sync(mask, value, (lane) - (int)(threadIdx.x % 32))
#define __shfl_up_sync(mask, value, hop) __shfl_down_sync(mask, value, -(hop))

#define __ffs __builtin_ffs
#define __clz(bits) ((bits) ? __builtin_clz(bits) : 32)

static unsigned __ballot_sync(unsigned, bool vote) {
    unsigned votes = 0;
    for (int lane = 0; lane < 32; lane++)
        votes |= __shfl_sync(~0U, (unsigned)vote, lane) << lane;
    return votes;
}

template <typename T> static T min(T a, T b) {
    return a < b ? a : b;
}

template <typename T> static T max(T a, T b) {
    return a > b ? a : b;
}

template <typename T> static T atomicAdd(T *place, T value) {
    return (*place += value) - value;
}

static unsigned atomicInc(unsigned *place, unsigned) {
    return (*place)++;
}

static void atomicCAS(unsigned *place, unsigned expected, unsigned value) {
    *place = *place == expected ? value : *place;
}

static void __nanosleep(unsigned) {
}

static void atomicMax(unsigned long long *place, unsigned long long value) {
    *place = max(*place, value);
}

static void atomicMin(unsigned long long *place, unsigned long long value) {
    *place = min(*place, value);
}

template <typename T> static T hs_pick_by_plane(bool first, T a, T b) {
    return first ? a : b;
}

static double __dadd_ru(double a, double b) {
    const double sum = a + b, taken = sum - a;
    return (a - (sum - taken)) + (b - taken) > 0 ? nextafter(sum, INFINITY) : sum;
}

static double __dadd_rd(double a, double b) {
    return -__dadd_ru(-a, -b);
}

/* As far out as a GPU's may be, which is exact for a power of 2. */
template <typename T> static T hs_rough_inverse(T value) {
    int exponent = 0;
    return 1 / value *
           (fabs(frexp(value, &exponent)) == 0.5 ? 1
            : sizeof(T) == 4                     ? 1 - 0x1p-24
                                                 : 1 - 0x1p-20);
}

static float hs_rough_inverse_root(float value) {
    return 1 / sqrt((double)value) * (1 - 0x1p-23);
}

/* Kernels run one at a time. */
static void hs_let_next_start() {
}

static void hs_await_kernel_before() {
}

/* A copy spoils its target at once, and arrives at the last moment. */
struct pending_copy {
    void *to;
    const void *from;
    unsigned bytes, batch;
};

static struct {
    pending_copy items[2048];
    unsigned first, end, batch;
} pending_copies[1024];

template <typename T> static void hs_copy_begin(T *shared, const T *memory) {
    auto &own = pending_copies[threadIdx.x];
    if (own.end - own.first == 2048 || ((size_t)shared | (size_t)memory) % sizeof(T))
        abort();
    own.items[own.end++ % 2048] = {__builtin_memset(shared, 0xFF, sizeof(T)), memory, sizeof(T), own.batch};
}

static void hs_copies_close() {
    pending_copies[threadIdx.x].batch++;
}

template <int FEW> static void hs_copies_await() {
    auto &own = pending_copies[threadIdx.x];
    for (; own.first < own.end && own.items[own.first % 2048].batch + FEW < own.batch; own.first++) {
        const pending_copy &copy = own.items[own.first % 2048];
        memcpy(copy.to, copy.from, copy.bytes);
    }
    if (own.first == own.end)
        own.first = own.end = 0;
}

/* A launch's parameters, kept until its stream comes to it. */
template <typename... Types> struct captured {
    void fill(void **) {
    }
    template <typename Kernel, typename... Done> void call(Kernel kernel, Done... done) const {
        kernel(done...);
    }
};

template <typename First, typename... Rest> struct captured<First, Rest...> {
    First first;
    captured<Rest...> rest;
    void fill(void **parameters) {
        __builtin_memcpy(&first, *parameters, sizeof first);
        rest.fill(parameters + 1);
    }
    template <typename Kernel, typename... Done> void call(Kernel kernel, Done... done) const {
        rest.call(kernel, done..., first);
    }
};

template <typename... Types> captured<Types...> parameters_of(void (*)(Types...));

#define EXPORT_KERNEL(kernel)                                                                                \
    typedef decltype(parameters_of(kernel)) kernel##_parameters;                                             \
    static void *kernel##_capture(void **parameters) {                                                       \
        kernel##_parameters *copy = (kernel##_parameters *)malloc(sizeof *copy);                             \
        copy->fill(parameters);                                                                              \
        return copy;                                                                                         \
    }                                                                                                        \
    static void kernel##_run(const void *copy) {                                                             \
        ((const kernel##_parameters *)copy)->call(kernel);                                                   \
    }                                                                                                        \
    extern "C" const emulated_kernel emulated_##kernel = {kernel##_capture, kernel##_run, &current_thread};
