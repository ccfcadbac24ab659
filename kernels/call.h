/* What the host tells the CPU code of a loop: a box of points to compute. */
#ifndef HS_KERNELS_CALL_H
#define HS_KERNELS_CALL_H

/* Rows are computed in whole vectors of this size, each of which is a line of the cache. */
enum { HS_VECTOR_BYTES = 64 };

typedef struct {
    int x, y, z; /* of the first point */
    int width, height, depth;
    long first, pitch; /* in a plane of any window: the first point's place, and the next row's step */
    char *const *const *windows; /* for each operand, its planes, of which number 0 is at z */
    const double *uniforms;
    const void *dials;
    int round;
    long long step;
} hs_call;

#endif
