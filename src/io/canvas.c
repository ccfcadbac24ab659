#include "io/canvas.h"

#include "base/text.h"
#include "io/colormaps.h"
#include "io/font.h"

#include <png.h>
#include <string.h>

enum { MOST_NOTES = 8, QUICK_LEVEL = 2 };

void hs_canvas_fill(const hs_canvas *canvas, int x, int y, int width, int height, int colour) {
    for (int row = y < 0 ? 0 : y; row < y + height && row < canvas->height; row++)
        for (int column = x < 0 ? 0 : x; column < x + width && column < canvas->width; column++)
            canvas->pixels[row * canvas->width + column] = (uint8_t)colour;
}

/* Of a character in UTF-8. */
static const char *glyph_of(const char *text) {
    const unsigned lead = (unsigned char)*text;
    unsigned code = lead & (lead < 0x80 ? 0x7F : lead < 0xE0 ? 0x1F : lead < 0xF0 ? 0x0F : 0x07), before = 0;
    while (hs_continues_character(*++text))
        code = code << 6 | ((unsigned char)*text & 0x3F);
    for (int run = 0; run < HS_COUNT(hs_font_runs); run++) {
        if (code >= hs_font_runs[run][0] && code <= hs_font_runs[run][1])
            return hs_font[before + code - hs_font_runs[run][0]];
        before += hs_font_runs[run][1] - hs_font_runs[run][0] + 1;
    }
    return glyph_of(code < ' ' ? " " : "?");
}

int hs_text_pixels(const char *text) {
    int count = 0;
    for (; *text && *text != '\n'; text++)
        count += !hs_continues_character(*text);
    return count * HS_GLYPH_WIDTH;
}

void hs_canvas_text(const hs_canvas *canvas, int x, int y, double anchor, const char *text) {
    const char *end = text + strcspn(text, "\n");
    x -= (int)(anchor * hs_text_pixels(text));
    for (; text < end && x < canvas->width; text++) {
        if (hs_continues_character(*text))
            continue;
        const char *digits = glyph_of(text);
        for (int bit = 0; bit < HS_GLYPH_WIDTH * HS_GLYPH_HEIGHT; bit++)
            if ((digits[bit / 4] - (digits[bit / 4] > '9' ? 'a' - 10 : '0')) >> (3 - bit % 4) & 1)
                hs_canvas_fill(canvas, x + bit % HS_GLYPH_WIDTH,
                               y - HS_GLYPH_HEIGHT / 2 + bit / HS_GLYPH_WIDTH, 1, 1, HS_BLACK);
        x += HS_GLYPH_WIDTH;
    }
}

static png_color mix(uint32_t from, uint32_t to, double share) {
    png_byte parts[3];
    for (int i = 0; i < 3; i++)
        parts[i] = (png_byte)(0.5 + (1 - share) * (from >> 8 * i & 0xFF) + share * (to >> 8 * i & 0xFF));
    return (png_color){parts[2], parts[1], parts[0]};
}

static void make_palette(int colormap, png_color palette[256]) {
    static const uint32_t inks[] = {0xFFFFFF, 0x000000, 0xE0E0E0, 0x1F5FB4, 0x00FF00};
    for (int shade = 0; shade < HS_SHADES; shade++) {
        const double place = shade * (HS_ANCHORS - 1.0) / (HS_SHADES - 1);
        const int below = place < HS_ANCHORS - 1 ? (int)place : HS_ANCHORS - 2;
        palette[shade] = mix(hs_colormaps[colormap][below], hs_colormaps[colormap][below + 1], place - below);
    }
    for (int ink = HS_SHADES; ink < 256; ink++)
        palette[ink] = mix(inks[ink - HS_SHADES], 0, 0);
}

static void give_up(png_structp png, png_const_charp /*message*/) {
    png_longjmp(png, 1);
}

static void ignore(png_structp /*png*/, png_const_charp /*message*/) {
}

static bool write_all(png_structp png, png_infop info, const hs_canvas *canvas, const char *const *notes) {
    if (setjmp(png_jmpbuf(png)))
        return false;
    png_color palette[256];
    png_text texts[MOST_NOTES];
    int count = 0;
    for (const char *const *note = notes; *note && count < MOST_NOTES; note += 2)
        texts[count++] = (png_text){
            .compression = PNG_TEXT_COMPRESSION_NONE, .key = (char *)note[0], .text = (char *)note[1]};
    make_palette(canvas->colormap, palette);
    png_set_IHDR(png, info, (png_uint_32)canvas->width, (png_uint_32)canvas->height, 8,
                 PNG_COLOR_TYPE_PALETTE, PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT,
                 PNG_FILTER_TYPE_DEFAULT);
    png_set_PLTE(png, info, palette, 256);
    png_set_text(png, info, texts, count);
    png_set_compression_level(png, QUICK_LEVEL);
    png_write_info(png, info);
    for (int row = 0; row < canvas->height; row++)
        png_write_row(png, canvas->pixels + (size_t)row * (size_t)canvas->width);
    png_write_end(png, nullptr);
    return true;
}

bool hs_canvas_write(const hs_canvas *canvas, const char *const *notes, FILE *file) {
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, give_up, ignore);
    png_infop info = png_create_info_struct(png);
    png_init_io(png, file);
    const bool written = info && write_all(png, info, canvas, notes);
    png_destroy_write_struct(&png, &info);
    return written;
}
