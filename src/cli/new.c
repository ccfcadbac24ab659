#include "cli/cli.h"

hs_status hs_command_new(const hs_arguments *arguments, hs_error *error) {
    hs_display display;
    const hs_observer observer = hs_display_start(&display);
    hs_new(arguments->path, &observer, error);
    return hs_finish_output(error);
}
