#include "cli/cli.h"

#include <stdio.h>

hs_status hs_command_check(const hs_arguments *arguments, hs_error *error) {
    hs_simulation *simulation = nullptr;
    const char *text = nullptr;
    if (hs_open_deck(arguments->path, &arguments->options, &simulation, error) == HS_OK &&
        hs_describe(simulation, arguments->show, &text, error) == HS_OK)
        fputs(text, stdout);
    hs_close(simulation);
    return hs_finish_output(error);
}
