#include "cli/cli.h"

hs_status hs_command_devices(const hs_arguments *arguments, hs_error *error) {
    hs_display display;
    const hs_observer observer = hs_display_start(&display);
    return hs_list_devices(arguments->options.devices, &observer, error);
}
