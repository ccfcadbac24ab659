/* What the shared headers need to be CUDA code, and all that takes particular instructions. */

#define HS_INLINE static __device__ __forceinline__
#define HS_TOTAL_ADD atomicAdd
#ifndef HS_EMULATED
#define HS_SHARED(name) extern __shared__ __align__(128) unsigned char name[]

/* 1/value to about 2^-22, or 2^-20, where both are normal numbers. */
HS_INLINE float hs_rough_inverse(float value) {
    asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(value));
    return value;
}

HS_INLINE double hs_rough_inverse(double value) {
    asm("rcp.approx.ftz.f64 %0, %0;" : "+d"(value));
    return value;
}

HS_INLINE float hs_rough_inverse_root(float value) {
    asm("rsqrt.approx.ftz.f32 %0, %0;" : "+f"(value));
    return value;
}

/* A choice that is the same for all of a block, of which the compiler would make a branch for each point. */
HS_INLINE float hs_pick_by_plane(bool first, float a, float b) {
    asm("{.reg .pred p; setp.ne.s32 p, %2, 0; selp.f32 %0, %0, %1, p;}" : "+f"(a) : "f"(b), "r"((int)first));
    return a;
}

HS_INLINE double hs_pick_by_plane(bool first, double a, double b) {
    asm("{.reg .pred p; setp.ne.s32 p, %2, 0; selp.f64 %0, %0, %1, p;}" : "+d"(a) : "d"(b), "r"((int)first));
    return a;
}

#if __CUDA_ARCH__ >= 800
HS_INLINE float hs_lesserf(float a, float b) {
    asm("min.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
    return a;
}

HS_INLINE float hs_greaterf(float a, float b) {
    asm("max.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
    return a;
}
#define hs_lesserf hs_lesserf
#endif

/* Copies to shared memory go in batches, and may arrive at any time until their batch is awaited. */
template <typename vector> HS_INLINE void hs_copy_begin(vector *shared, const vector *memory) {
#if __CUDA_ARCH__ >= 800
    const unsigned place = (unsigned)__cvta_generic_to_shared(shared);
    if (sizeof(vector) == 16)
        asm volatile("cp.async.cg.shared.global.L2::128B [%0], [%1], 16;" ::"r"(place), "l"(memory));
    else
        asm volatile("cp.async.ca.shared.global.L2::128B [%0], [%1], %2;" ::"r"(place), "l"(memory),
                     "n"(sizeof(vector)));
#else
    *shared = *memory;
#endif
}

HS_INLINE void hs_copies_close() {
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.commit_group;");
#endif
}

/* Waits for all but the last few batches. */
template <int FEW> HS_INLINE void hs_copies_await() {
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.wait_group %0;" ::"n"(FEW) : "memory");
#endif
}

/* A kernel may start while the one before it still runs, once all of that one's blocks have let it. */
HS_INLINE void hs_let_next_start() {
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.launch_dependents;" ::: "memory");
#endif
}

HS_INLINE void hs_await_kernel_before() {
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}
#endif
