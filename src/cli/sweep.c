#include "cli/cli.h"

hs_status hs_command_sweep(const hs_arguments *arguments, hs_error *error) {
    hs_display display;
    hs_observer observer = hs_display_start(&display);
    observer.stop = hs_catch_signals();
    return hs_sweep(arguments->path, &arguments->options, &arguments->sweep, &observer, error);
}
