/* Our declarations of CUDA against the toolkit's own. The types are checked as this file compiles. */
#define CUDA_ENABLE_DEPRECATED
#define NVTX_NO_IMPL
#include "device/cuda_api.h"

#include <cuda.h>
#include <nvrtc.h>
#include <nvtx3/nvToolsExt.h>
#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

/* Every toolkit's driver has these two, but the newer headers name only their successors. */
#undef cuEventElapsedTime
CUresult cuEventElapsedTime(float *milliseconds, CUevent start, CUevent end);
CUresult cuCtxCreate_v2(CUcontext *context, unsigned flags, CUdevice device);

#define X(name, ...) static_assert(__builtin_types_compatible_p(typeof(name), unsigned(__VA_ARGS__)), #name);
HS_CUDA_FUNCTIONS(X)
HS_NVRTC_FUNCTIONS(X)
#undef X

#define X(name, ...) static_assert(__builtin_types_compatible_p(typeof(name), int(__VA_ARGS__)), #name);
HS_NVTX_FUNCTIONS(X)
#undef X

static_assert(sizeof(hs_cu_attribute) == sizeof(CUlaunchAttribute), "attribute");
static_assert(offsetof(hs_cu_attribute, value) == offsetof(CUlaunchAttribute, value), "value");
static_assert(sizeof(hs_cu_launch) == sizeof(CUlaunchConfig), "launch");
static_assert(offsetof(hs_cu_launch, shared_bytes) == offsetof(CUlaunchConfig, sharedMemBytes), "shared");
static_assert(offsetof(hs_cu_launch, attribute_count) == offsetof(CUlaunchConfig, numAttrs), "count");
static_assert(sizeof(hs_cu_copy) == sizeof(CUDA_MEMCPY3D), "copy");
static_assert(offsetof(hs_cu_copy, from.memory_type) == offsetof(CUDA_MEMCPY3D, srcMemoryType), "type");
static_assert(offsetof(hs_cu_copy, from.device) == offsetof(CUDA_MEMCPY3D, srcDevice), "source");
static_assert(offsetof(hs_cu_copy, to.pitch) == offsetof(CUDA_MEMCPY3D, dstPitch), "pitch");
static_assert(offsetof(hs_cu_copy, height) == offsetof(CUDA_MEMCPY3D, Height), "height");

static void constants_match(void **) {
#define X(name, value) assert_int_equal(name, value);
    HS_CUDA_CONSTANTS(X)
#undef X
}

int main() {
    const struct CMUnitTest tests[] = {cmocka_unit_test(constants_match)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
