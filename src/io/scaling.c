/* A scaling study in figures. */
#include "io/scaling.h"

#include "io/csv.h"

#include <inttypes.h>

static const char *const bits_words[] = {
    [HS_BITS_UNCHECKED] = "", [HS_BITS_SAME] = "same", [HS_BITS_DIFFER] = "differ"};

static double rate(const hs_scaling *study, const hs_scaling_row *row) {
    return 1e-9 * (double)row->cells * (double)study->steps / row->seconds;
}

void hs_scaling_heading(hs_text *text) {
    hs_text_add(text, "workers   seconds  spread  set-up   Gcell/s  speed-up  efficiency  model  compute  "
                      "exchange  wait  bits");
}

void hs_scaling_line(const hs_scaling *study, const hs_scaling_row *row, hs_text *text) {
    const double speed_up = hs_speed_up(study, row, row->seconds);
    hs_text_add(text, "%7d %9.4g ", row->workers, row->seconds);
    if (row->predicted)
        hs_text_add(text, "%15s", "");
    else
        hs_text_add(text, "%6.1f%% %7.2f", 100 * (row->most - row->least) / row->seconds, row->setup);
    hs_text_add(text, " %9.4g %9.2f %10.0f%%", rate(study, row), speed_up, 100 * speed_up / row->workers);
    if (row->predicted) {
        hs_text_add(text, "  PREDICTED, not measured");
        return;
    }
    hs_text_add(text, " %5.0f%% %7.0f%% %8.0f%% %4.0f%%  %s",
                100 * hs_speed_up(study, row, row->forecast) / row->workers, 100 * row->compute,
                100 * row->exchange, 100 * row->wait, row->bits ? bits_words[row->bits] : "-");
    if (hs_row_shares(row))
        hs_text_add(text, "  SHARING %d %s%s", row->devices, study->gpu ? "GPU" : "core",
                    hs_plural(row->devices));
}

void hs_scaling_csv(const hs_scaling *study, hs_text *text) {
    hs_text_add(text,
                "workers,devices,kind,scaling,cells,steps,seconds,gcells_per_second,speed_up,efficiency,"
                "model_seconds,repeats,least_seconds,most_seconds,setup_seconds,compute_share,"
                "exchange_share,wait_share,bits,device,host,version\n");
    for (const hs_scaling_row *row = study->rows; row < study->rows + study->count; row++) {
        const double speed_up = hs_speed_up(study, row, row->seconds);
        hs_text_add(text, "%d,%d,%s,%s,%" PRId64 ",%" PRId64 ",%.6g,%.6g,%.6g,%.6g,%.6g,", row->workers,
                    row->devices,
                    row->predicted       ? "predicted"
                    : hs_row_shares(row) ? "shared"
                                         : "measured",
                    study->weak ? "weak" : "strong", row->cells, study->steps, row->seconds, rate(study, row),
                    speed_up, speed_up / row->workers, row->forecast);
        if (row->predicted)
            hs_text_add(text, ",,,,,,,");
        else
            hs_text_add(text, "%d,%.6g,%.6g,%.6g,%.4f,%.4f,%.4f,", study->repeats, row->least, row->most,
                        row->setup, row->compute, row->exchange, row->wait);
        hs_text_add(text, "%s,%s,%s,%s\n", bits_words[row->bits], hs_csv_cell(study->device, text->arena),
                    hs_csv_cell(study->host, text->arena), HS_VERSION);
    }
}
