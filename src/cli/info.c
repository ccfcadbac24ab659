#include "cli/cli.h"

hs_status hs_command_info(const hs_arguments *arguments, hs_error *error) {
    hs_display display;
    const hs_observer observer = hs_display_start(&display);
    hs_info(arguments->path, arguments->deck, &observer, error);
    return hs_finish_output(error);
}
