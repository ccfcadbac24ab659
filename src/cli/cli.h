/* The command: a client of halostep.h. */
#ifndef HS_CLI_CLI_H
#define HS_CLI_CLI_H

#include "halostep.h"

#include <stdio.h>

typedef struct {
    const char *path; /* the command's one argument, or null */
    hs_options options;
    hs_show show;
    bool deck;
    hs_scale_options scale;
    int counts[1024];
    hs_sweep_options sweep;
} hs_arguments;

hs_status hs_command_run(const hs_arguments *arguments, hs_error *error);
hs_status hs_command_restart(const hs_arguments *arguments, hs_error *error);
hs_status hs_command_check(const hs_arguments *arguments, hs_error *error);
hs_status hs_command_scale(const hs_arguments *arguments, hs_error *error);
hs_status hs_command_sweep(const hs_arguments *arguments, hs_error *error);
hs_status hs_command_devices(const hs_arguments *arguments, hs_error *error);
hs_status hs_command_info(const hs_arguments *arguments, hs_error *error);
hs_status hs_command_new(const hs_arguments *arguments, hs_error *error);

/* usage.c. Each table ends in an entry with no name. */

typedef struct {
    const char *name;
    const char *argument; /* as the usage shows it, or null */
    const char *needs;    /* the same in words, or null where it may be left out */
    const char *takes;    /* the letters of its options */
    hs_status (*run)(const hs_arguments *arguments, hs_error *error);
    bool shared; /* by the ranks of a job */
    const char *help;
} hs_command;

typedef struct {
    int letter;
    const char *name, *value; /* the second is null where it takes none */
    const char *help;
} hs_flag;

#define HS_SHORT_OPTIONS "o:h" /* for getopt; the other letters are only names for the options */

extern const hs_command hs_commands[];
extern const hs_flag hs_flags[];

/* Null where there is none. */
const hs_command *hs_command_named(const char *name);

/* With the options of one command or, for null, of all. */
void hs_print_usage(const hs_command *command, FILE *stream);

/* duration.c. The seconds in "1d2h30m15s", "2:30:00" or "1-02:30:00"; or 0. */
double hs_read_duration(const char *text);

/* signals.c. From now on, the signals that ask for a stop only set this. */
const atomic_int *hs_catch_signals();

/* progress.c: what is printed while a command works. */

typedef struct {
    bool terminal; /* then one line is written over and over */
    bool drawn;
    double next_seconds;
} hs_display;

hs_observer hs_display_start(hs_display *display);
void hs_display_clear(hs_display *display);

/* For a command whose output is its result: it has failed if any of that was lost. */
hs_status hs_finish_output(hs_error *error);

#endif
