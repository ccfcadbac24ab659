/* Include this before a header of kernels/ that the host shares with generated code. */
#ifndef HS_BASE_SHARED_CODE_H
#define HS_BASE_SHARED_CODE_H

#include <math.h>
#include <string.h>

#define HS_INLINE static inline

#endif
