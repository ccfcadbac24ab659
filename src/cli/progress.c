#include "cli/cli.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

constexpr double REDRAW_SECONDS = 0.2;
/* Plain lines come after 2, 4, 8, ... seconds, and then at this interval. */
constexpr double FIRST_LINE_SECONDS = 2.0;
constexpr double LONGEST_SILENCE = 300.0;

void hs_display_clear(hs_display *display) {
    if (display->drawn)
        fputs("\r\033[K", stdout);
    display->drawn = false;
    fflush(stdout);
}

hs_status hs_finish_output(hs_error *error) {
    if ((fflush(stdout) != 0 || ferror(stdout)) && error->status == HS_OK)
        *error = (hs_error){HS_MACHINE_FAILED, "cannot write to the standard output"};
    return error->status;
}

static void print_duration(double seconds) {
    if (seconds < 100)
        printf("%.0f s", seconds);
    else if (seconds < 6000)
        printf("%.0f min", seconds / 60);
    else
        printf("%.1f h", seconds / 3600);
}

static void show_progress(void *user, const hs_progress *progress) {
    hs_display *display = user;
    if (progress->seconds < display->next_seconds || progress->step == progress->first_step ||
        progress->done >= 1)
        return;
    display->next_seconds =
        progress->seconds + (display->terminal ? REDRAW_SECONDS : fmin(progress->seconds, LONGEST_SILENCE));
    printf("%sstep %" PRId64, display->terminal ? "\r" : "", progress->step);
    if (progress->last_step >= 0)
        printf(" of %" PRId64, progress->last_step);
    printf(", t = %.4g, %.3g Gcell/s", progress->time, progress->gcells_per_second);
    if (progress->done > 0) {
        printf(", %.0f%% done, ", floor(100 * progress->done));
        print_duration(progress->seconds * (1 - progress->done) / progress->done);
        fputs(" left", stdout);
    }
    fputs(display->terminal ? "\033[K" : "\n", stdout);
    display->drawn = display->terminal;
    fflush(stdout);
}

static void show_note(void *user, const char *line) {
    hs_display_clear(user);
    puts(line);
    fflush(stdout);
}

hs_observer hs_display_start(hs_display *display) {
    /* Open MPI gives its ranks a terminal even where its own output goes to a file. */
    const bool terminal = isatty(STDOUT_FILENO) && !getenv("OMPI_COMM_WORLD_SIZE");
    *display =
        (hs_display){.terminal = terminal, .next_seconds = terminal ? REDRAW_SECONDS : FIRST_LINE_SECONDS};
    return (hs_observer){.progress = show_progress, .note = show_note, .user = display};
}
