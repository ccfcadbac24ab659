/* Work that is done on a thread of its own, one piece at a time. Start from all zero. */
#ifndef HS_BASE_ERRAND_H
#define HS_BASE_ERRAND_H

#include <pthread.h>
#include <stdatomic.h>

typedef struct {
    void (*work)(void *user);
    void *user;
    pthread_t thread;
    bool started;
    atomic_bool busy;
} hs_errand;

/* Waits for the piece before. Where the system gives no thread, the work is done at once. */
void hs_errand_start(hs_errand *errand, void (*work)(void *user), void *user);

void hs_errand_wait(hs_errand *errand);

#endif
