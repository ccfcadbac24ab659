/* The results of a scaling study, as a table, scaling.csv and scaling.svg. */
#ifndef HS_IO_SCALING_H
#define HS_IO_SCALING_H

#include "base/text.h"

#define HS_SCALING_CSV "scaling.csv"
#define HS_SCALING_SVG "scaling.svg"

typedef enum { HS_BITS_UNCHECKED, HS_BITS_SAME, HS_BITS_DIFFER } hs_bits;

typedef struct {
    int workers, devices; /* fewer devices are shared */
    bool predicted;       /* then nothing below `seconds` was measured */
    int64_t cells;
    double forecast;
    double seconds, least, most; /* of the steps; the first is the median */
    double setup;
    double compute, exchange, wait; /* shares of `seconds`, for the mean worker */
    hs_bits bits;
} hs_scaling_row;

typedef struct {
    const char *title, *grid;  /* the second as it is for the first row */
    const char *device, *host; /* their models */
    bool gpu, weak;
    int64_t steps;
    int repeats;
    hs_scaling_row *rows; /* the measured ones first */
    int count;
} hs_scaling;

/* If a row had taken so long. The first row's is its number of workers. */
static inline double hs_speed_up(const hs_scaling *study, const hs_scaling_row *row, double seconds) {
    const hs_scaling_row *first = study->rows;
    return first->workers * first->seconds / seconds * (double)row->cells / (double)first->cells;
}

static inline bool hs_row_shares(const hs_scaling_row *row) {
    return row->devices < row->workers;
}

/* Lines of the table, with no end of line. */
void hs_scaling_heading(hs_text *text);
void hs_scaling_line(const hs_scaling *study, const hs_scaling_row *row, hs_text *text);

void hs_scaling_csv(const hs_scaling *study, hs_text *text);
void hs_scaling_svg(const hs_scaling *study, hs_text *text);

#endif
