/* A scaling study as a figure: speed-up and efficiency side by side, two columns of a page wide. */
#include "io/scaling.h"

#include "io/authorship.h"

#include <inttypes.h>
#include <math.h>

enum { WIDTH = 700, HEIGHT = 340, PANEL_WIDTH = 275, PANEL_HEIGHT = 210, TOP = 52, MARGIN = 14 };

/* Told apart in grey too, by their marks. */
typedef enum { MEASURED, SHARED, PREDICTED, IDEAL, KINDS } kind;
static const struct {
    const char *label, *colour, *dashes, *mark;
} looks[KINDS] = {
    [MEASURED] = {"measured", "#0072b2", "none", "<circle r=\"3.5\" fill=\"#0072b2\"/>"},
    [SHARED] = {"workers share a device", "#d55e00", "none",
                "<rect x=\"-3\" y=\"-3\" width=\"6\" height=\"6\" fill=\"#d55e00\"/>"},
    [PREDICTED] =
        {"predicted, not measured", "#009e73", "5 3",
         "<path d=\"M0-4.5 4.5 0 0 4.5-4.5 0z\" fill=\"white\" stroke=\"#009e73\" stroke-width=\"1.3\"/>"},
    [IDEAL] = {"ideal", "#777", "1 3", ""},
};

/* Workers, and speed-ups, go by powers of two. */
typedef struct {
    const hs_scaling *study;
    bool efficiency;
    double left, least_workers, most_workers, low, high;
    hs_text *text;
} panel;

static kind kind_of(const hs_scaling_row *row) {
    return row->predicted ? PREDICTED : hs_row_shares(row) ? SHARED : MEASURED;
}

static double x_of(const panel *p, double workers) {
    return p->left + MARGIN +
           (PANEL_WIDTH - 2 * MARGIN) * log(workers / p->least_workers) /
               log(p->most_workers / p->least_workers);
}

static double y_of(const panel *p, double value) {
    const double share = p->efficiency ? value / p->high : log(value / p->low) / log(p->high / p->low);
    const double margin = p->efficiency ? 0 : MARGIN;
    return TOP + PANEL_HEIGHT - margin - (PANEL_HEIGHT - 2 * margin) * share;
}

static double value_of(const panel *p, const hs_scaling_row *row, double seconds) {
    return hs_speed_up(p->study, row, seconds) * (p->efficiency ? 100.0 / row->workers : 1);
}

static void draw_line(hs_text *text, double x1, double y1, double x2, double y2, const char *colour,
                      const char *dashes, double width) {
    hs_text_add(
        text,
        "<path d=\"M%.1f %.1f %.1f %.1f\" stroke=\"%s\" stroke-dasharray=\"%s\" stroke-width=\"%g\"/>\n", x1,
        y1, x2, y2, colour, dashes, width);
}

static void draw_mark(hs_text *text, kind which, double x, double y) {
    hs_text_add(text, "<g transform=\"translate(%.1f %.1f)\">%s</g>\n", x, y, looks[which].mark);
}

static void draw_words(hs_text *text, double x, double y, const char *style, const char *words) {
    hs_text_add(text, "<text x=\"%.1f\" y=\"%.1f\" %s>", x, y, style);
    for (const unsigned char *c = (const unsigned char *)words; *c; c++)
        if (*c == '<' || *c == '>' || *c == '&')
            hs_text_add(text, "&#%d;", *c);
        else
            hs_text_add(text, "%c", *c < ' ' ? ' ' : *c);
    hs_text_add(text, "</text>\n");
}

static void draw_axes(const panel *p) {
    hs_text *text = p->text;
    const double bottom = TOP + PANEL_HEIGHT, span = p->efficiency ? p->high : log2(p->high / p->low),
                 stride = p->efficiency ? 20 * ceil(span / 160) : ceil(span / 8);
    for (int tick = 0; tick * stride <= span + 1e-9; tick++) {
        const double value = p->efficiency ? tick * stride : p->low * exp2(tick * stride), y = y_of(p, value);
        draw_line(text, p->left, y, p->left + PANEL_WIDTH, y, "#e4e4e4", "none", 1);
        draw_words(text, p->left - 6, y + 4, "text-anchor=\"end\"",
                   hs_arena_format(text->arena, "%.4g", value));
    }
    double free_from = 0;
    for (int workers = 1; workers <= p->most_workers; workers++) {
        bool wanted = false;
        for (int r = 0; r < p->study->count; r++)
            wanted |= p->study->rows[r].workers == workers;
        const double x = x_of(p, workers);
        if (!wanted || x < free_from)
            continue;
        free_from = x + 24;
        draw_line(text, x, bottom, x, bottom + 4, "black", "none", 1);
        draw_words(text, x, bottom + 17, "text-anchor=\"middle\"",
                   hs_arena_format(text->arena, "%d", workers));
    }
    hs_text_add(text, "<rect x=\"%g\" y=\"%d\" width=\"%d\" height=\"%d\" fill=\"none\" stroke=\"black\"/>\n",
                p->left, TOP, PANEL_WIDTH, PANEL_HEIGHT);
    draw_words(text, p->left + PANEL_WIDTH / 2.0, bottom + 35, "text-anchor=\"middle\"", "workers");
    draw_words(text, -(TOP + PANEL_HEIGHT / 2.0), p->left - 38,
               "text-anchor=\"middle\" transform=\"rotate(-90)\"",
               p->efficiency    ? "efficiency (%)"
               : p->study->weak ? "scaled speed-up"
                                : "speed-up");
}

/* A prediction goes on from the last row that had a device for each worker. */
static void draw_rows(const panel *p) {
    const hs_scaling_row *rows = p->study->rows, *end = rows + p->study->count, *unshared = rows;
    for (const hs_scaling_row *row = rows + 1; row < end; row++) {
        const hs_scaling_row *from = row->predicted ? unshared : row - 1;
        if (from->workers < row->workers)
            draw_line(p->text, x_of(p, from->workers), y_of(p, value_of(p, from, from->seconds)),
                      x_of(p, row->workers), y_of(p, value_of(p, row, row->seconds)),
                      looks[kind_of(row)].colour, looks[kind_of(row)].dashes, 1.5);
        unshared = hs_row_shares(row) ? unshared : row;
    }
    for (const hs_scaling_row *row = rows; row < end; row++) {
        const double x = x_of(p, row->workers);
        if (!row->predicted) {
            const double ends[] = {y_of(p, value_of(p, row, row->least)),
                                   y_of(p, value_of(p, row, row->most))};
            draw_line(p->text, x, ends[0], x, ends[1], looks[kind_of(row)].colour, "none", 1);
            for (int i = 0; i < HS_COUNT(ends); i++)
                draw_line(p->text, x - 4, ends[i], x + 4, ends[i], looks[kind_of(row)].colour, "none", 1);
        }
        draw_mark(p->text, kind_of(row), x, y_of(p, value_of(p, row, row->seconds)));
    }
}

static void draw_panel(panel p) {
    const hs_scaling_row *rows = p.study->rows;
    p.least_workers = p.most_workers = rows->workers;
    for (const hs_scaling_row *row = rows; row < rows + p.study->count; row++) {
        p.least_workers = fmin(p.least_workers, row->workers);
        p.most_workers = fmax(p.most_workers, row->workers);
    }
    p.most_workers = fmax(p.most_workers, 2 * p.least_workers);
    p.low = p.efficiency ? 0 : p.least_workers;
    p.high = p.efficiency ? 100 : p.most_workers;
    for (const hs_scaling_row *row = rows; row < rows + p.study->count; row++) {
        p.low = fmin(p.low, value_of(&p, row, row->predicted ? row->seconds : row->most));
        p.high = fmax(p.high, value_of(&p, row, row->predicted ? row->seconds : row->least));
    }
    /* What is just past a power of two falls in the margin. */
    p.low = p.efficiency ? 0 : exp2(floor(log2(p.low) + 0.07));
    p.high = p.efficiency ? 1.1 * p.high : exp2(ceil(log2(p.high) - 0.07));
    draw_axes(&p);
    draw_line(p.text, x_of(&p, p.least_workers), y_of(&p, p.efficiency ? 100 : p.least_workers),
              x_of(&p, p.most_workers), y_of(&p, p.efficiency ? 100 : p.most_workers), looks[IDEAL].colour,
              looks[IDEAL].dashes, 1.5);
    draw_rows(&p);
}

static void draw_legend(const hs_scaling *study, hs_text *text) {
    static const int widths[KINDS] = {112, 192, 196, 64};
    bool shown[KINDS] = {[IDEAL] = true};
    for (int r = 0; r < study->count; r++)
        shown[kind_of(&study->rows[r])] = true;
    double x = WIDTH / 2.0, y = HEIGHT - 18;
    for (kind k = 0; k < KINDS; k++)
        x -= shown[k] * widths[k] / 2.0;
    for (kind k = 0; k < KINDS; k++)
        if (shown[k]) {
            draw_line(text, x, y, x + 26, y, looks[k].colour, looks[k].dashes, 1.5);
            draw_mark(text, k, x + 13, y);
            draw_words(text, x + 32, y + 4, "", looks[k].label);
            x += widths[k];
        }
}

void hs_scaling_svg(const hs_scaling *study, hs_text *text) {
    hs_text_add(
        text,
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%gin\" height=\"%gin\" viewBox=\"0 0 %d %d\" "
        "font-family=\"Helvetica, Arial, sans-serif\" font-size=\"12\">\n" HS_MARKUP_MARK "\n"
        "<rect width=\"%d\" height=\"%d\" fill=\"white\"/>\n",
        WIDTH / 100.0, HEIGHT / 100.0, WIDTH, HEIGHT, WIDTH, HEIGHT);
    draw_words(text, WIDTH / 2.0, 20, "text-anchor=\"middle\" font-size=\"14\" font-weight=\"bold\"",
               hs_arena_format(text->arena, "%s: %s scaling", study->title, study->weak ? "weak" : "strong"));
    draw_words(text, WIDTH / 2.0, 38, "text-anchor=\"middle\" font-size=\"11\"",
               hs_arena_format(text->arena, "%s cells%s, %" PRId64 " steps; %s; median and range of %d run%s",
                               study->grid, study->weak ? " a worker" : "", study->steps, study->device,
                               study->repeats, hs_plural(study->repeats)));
    draw_panel((panel){.study = study, .left = 60, .text = text});
    draw_panel((panel){.study = study, .efficiency = true, .left = WIDTH - PANEL_WIDTH - 15, .text = text});
    draw_legend(study, text);
    hs_text_add(text, "</svg>\n");
}
