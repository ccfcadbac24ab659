/* What the host tells a CUDA pass. Its arrays' pointers are offset so that global indices reach them. */
#ifndef HS_KERNELS_LAUNCH_H
#define HS_KERNELS_LAUNCH_H

/* The low bits of a band's word count its iterations, and the others its blocks: see pace.cuh. */
enum { HS_PACE_BITS = 21 };

/* The points to store along one axis, as three ranges that are each cut into tiles. */
typedef struct {
    int from[3], to[3];
    int first[3]; /* the number of each range's first tile */
    unsigned tiles;
    unsigned factor,
        shift; /* n/tiles is n*factor >> shift, which a warp can work out once for all its threads */
} hs_cover;

typedef struct {
    hs_cover covers[3];
    int held_lo[3], held_hi[3]; /* the points that the arrays have */
    int chunk;                  /* planes in a tile */
    int beside;                 /* it needs nothing of the launch before it, which is of the same pass */
    int round;
    float nothing; /* -0, which changes no number that it is added to, but hides it from the compiler */
    long long step;
} hs_launch;

#endif
