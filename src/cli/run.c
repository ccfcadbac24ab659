/* `halostep run` and `halostep restart`, which differ only in what they open. */
#include "cli/cli.h"

#include <stddef.h>

typedef hs_status opener(const char *path, const hs_options *options, hs_simulation **simulation,
                         hs_error *error);

static hs_status follow(opener *open, const hs_arguments *arguments, hs_error *error) {
    hs_simulation *simulation = nullptr;
    hs_display display;
    hs_observer observer = hs_display_start(&display);
    observer.stop = hs_catch_signals();
    if (open(arguments->path, &arguments->options, &simulation, error) == HS_OK)
        hs_run(simulation, &observer, error);
    hs_display_clear(&display);
    hs_close(simulation);
    return error->status;
}

hs_status hs_command_run(const hs_arguments *arguments, hs_error *error) {
    return follow(hs_open_deck, arguments, error);
}

hs_status hs_command_restart(const hs_arguments *arguments, hs_error *error) {
    return follow(hs_open_checkpoint, arguments, error);
}
