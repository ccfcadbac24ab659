/* Feeds frames of a noisy, moving disc to a filter, and takes the clean ones out.
 *
 *   cc frames.c $(pkg-config --cflags --libs halostep) -lm -o frames && ./frames [DEVICES]
 */
#include <halostep.h>

#include <math.h>
#include <stdio.h>

enum { N = 128, FRAMES = 5, STEPS = 20 };

static const char deck[] = "precision: float32\n"
                           "parameters: {n: 64, edge: 0.3}\n"
                           "grid: {cells: [n, n]}\n"
                           "boundary: extend\n"
                           "fields: {u: {}}\n"
                           "define: {flux(jump): jump/(1 + (jump/edge)^2)}\n"
                           "kernels: u += dt*(sdiff(flux(sdiff(u, x)), x) + sdiff(flux(sdiff(u, y)), y))\n"
                           "time: {dt: 0.2, steps: 20}\n";

static void take_picture(int number, float (*pixels)[N]) {
    for (int y = 0; y < N; y++)
        for (int x = 0; x < N; x++)
            pixels[y][x] = (float)((hypot(x - 40 - 10 * number, y - 64) < 25) + 0.1 * sin(x * x + 3 * y * y));
}

static hs_status filter(hs_simulation *simulation, hs_error *error) {
    const size_t bytes = sizeof(float[N][N]);
    void *frame = nullptr;
    if (hs_set_parameter(simulation, "n", N, error) || hs_allocate(simulation, bytes, &frame, error))
        return error->status;
    for (int number = 0; number < FRAMES; number++) {
        double roughness = 0;
        take_picture(number, frame);
        if (hs_write_field(simulation, "u", frame, bytes, error) || hs_advance(simulation, STEPS, error) ||
            hs_evaluate(simulation, "mean(abs(laplace(u)))", &roughness, error) ||
            hs_read_field(simulation, "u", frame, bytes, error))
            return error->status;
        printf("frame %d: roughness %.4f, centre %.3f\n", number, roughness,
               ((float (*)[N])frame)[64][40 + 10 * number]);
    }
    return HS_OK;
}

int main(int argc, char **argv) {
    const hs_options options = {.devices = argc > 1 ? argv[1] : nullptr};
    hs_simulation *simulation = nullptr;
    hs_error error;
    if (hs_open_text(deck, &options, &simulation, &error) || filter(simulation, &error))
        fprintf(stderr, "%s\n", error.message);
    hs_close(simulation);
    return (int)error.status;
}
