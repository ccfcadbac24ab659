/* A picture of up to 256 colours, and its PNG file. */
#ifndef HS_IO_CANVAS_H
#define HS_IO_CANVAS_H

#include <stdint.h>
#include <stdio.h>

enum { HS_GLYPH_WIDTH = 9, HS_GLYPH_HEIGHT = 18 };

/* The colours below HS_SHADES are those of a colour map, whose middle is one of them. */
enum { HS_SHADES = 251, HS_WHITE = HS_SHADES, HS_BLACK, HS_PALE, HS_BLUE, HS_MISSING };

typedef struct {
    int width, height;
    int colormap;    /* among hs_colormap_names */
    uint8_t *pixels; /* row by row, from the top */
} hs_canvas;

/* These leave out what falls beyond the edge. */
void hs_canvas_fill(const hs_canvas *canvas, int x, int y, int width, int height, int colour);

/* Up to its first line's end. `y` is its middle. `anchor` is 0, 0.5 or 1 for `x` at its left, middle or
 * right. */
void hs_canvas_text(const hs_canvas *canvas, int x, int y, double anchor, const char *text);

/* Its width. */
int hs_text_pixels(const char *text);

/* `notes` has keys and texts in turn, and then null. */
bool hs_canvas_write(const hs_canvas *canvas, const char *const *notes, FILE *file);

#endif
