/* The workers' timelines as a file for Perfetto, in the Trace Event Format. */
#ifndef HS_IO_TRACE_H
#define HS_IO_TRACE_H

#include "io/report.h"

enum { HS_MOST_TRACED = 1000000 }; /* events, of all the workers together */

/* Before a run: that the file can be written, and that it would replace nothing but an earlier trace. */
hs_status hs_trace_check(const char *path, hs_error *error);

/* Each rank in turn adds its own workers. Times count from `origin`. */
hs_status hs_trace_write(const char *path, const hs_report *report, int rank, double origin, hs_error *error);

#endif
