/* Streams that do nothing until something waits for it, so that a missing wait gives a wrong result. */
#ifndef HS_EMULATOR_STREAMS_H
#define HS_EMULATOR_STREAMS_H

#include "device/cuda_api.h"
#include "fibres.h"

/* A point in a stream: the number of operations before it. */
struct CUevent_st {
    hs_cu_stream stream;
    size_t position;
    double recorded; /* the wall time */
};

typedef struct {
    enum { LAUNCH, COPY, FILL, WAIT } kind;
    const emulated_kernel *kernel;
    void *captured;
    unsigned blocks, threads;
    size_t bytes; /* of shared memory, to copy, or to fill */
    unsigned char *target, value;
    const void *source;
    struct CUevent_st awaited;
    double finished;
} operation;

struct CUstream_st {
    hs_cu_context context;
    operation *operations;
    size_t count, done;
    bool prompt; /* it does its work at once, after all */
};

void stream_add(hs_cu_stream stream, operation next);
void stream_finish(struct CUevent_st point);

/* When a point was passed; 0 if it has not been. */
double stream_time(struct CUevent_st point);

#endif
