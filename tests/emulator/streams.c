#include "streams.h"

#include <omp.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

void stream_add(hs_cu_stream stream, operation next) {
    pthread_mutex_lock(&lock);
    if ((stream->count & (stream->count - 1)) == 0) {
        operation *grown = realloc(stream->operations, (2 * stream->count + 1) * sizeof next);
        if (!grown)
            abort();
        stream->operations = grown;
    }
    stream->operations[stream->count++] = next;
    if (stream->prompt)
        stream_finish((struct CUevent_st){.stream = stream, .position = stream->count});
    pthread_mutex_unlock(&lock);
}

static void perform(operation *op) {
    if (op->kind == LAUNCH) {
        emulate_launch(op->kernel, op->captured, op->blocks, op->threads, op->bytes);
        free(op->captured);
    } else if (op->kind == COPY) {
        memcpy(op->target, op->source, op->bytes);
    } else if (op->kind == FILL) {
        memset(op->target, op->value, op->bytes);
    } else {
        stream_finish(op->awaited);
    }
    op->finished = omp_get_wtime();
}

void stream_finish(struct CUevent_st point) {
    pthread_mutex_lock(&lock);
    while (point.stream && point.stream->done < point.position)
        perform(&point.stream->operations[point.stream->done++]);
    pthread_mutex_unlock(&lock);
}

double stream_time(struct CUevent_st point) {
    if (!point.stream || point.stream->done < point.position)
        return 0;
    const double after = point.position ? point.stream->operations[point.position - 1].finished : 0;
    return after > point.recorded ? after : point.recorded;
}
