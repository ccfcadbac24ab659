/* What emitted CUDA text, compiled for the host, shares with the fibres that run it. */
#ifndef HS_EMULATOR_THREAD_H
#define HS_EMULATOR_THREAD_H

typedef struct {
    unsigned x;
} emulated_index;

typedef struct emulated_thread {
    emulated_index thread, block, threads, blocks;
    unsigned char *shared;
    void (*barrier)(struct emulated_thread *thread);
    /* The value that the lane `hop` further on gives to the same call, or this one's where there is none. */
    double (*shuffle)(struct emulated_thread *thread, double value, int hop);
} emulated_thread;

/* A module's one export. `capture` copies a launch's parameters into memory from malloc. */
typedef struct {
    void *(*capture)(void **parameters);
    void (*run)(const void *captured);
    emulated_thread **current;
} emulated_kernel;

#endif
