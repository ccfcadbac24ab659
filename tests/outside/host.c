/* Runs a deck on the CPU. It is both C and C++. */
#include <halostep.h>

#include <stdio.h>

int main(int count, char **words) {
    static hs_options options;
    static hs_error error;
    hs_simulation *simulation = NULL;
    options.devices = "cpu:1";
    if (count == 2 && hs_open_deck(words[1], &options, &simulation, &error) == HS_OK)
        hs_run(simulation, NULL, &error);
    hs_close(simulation);
    fputs(error.message, stderr);
    return (int)error.status;
}
