/* The memory of this machine, or a batch job's or a container's share of it. */
#ifndef HS_BASE_HOST_H
#define HS_BASE_HOST_H

typedef struct {
    double total, available; /* bytes */
} hs_host_memory;

hs_host_memory hs_host_memory_now();

#endif
