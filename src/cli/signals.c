#include "cli/cli.h"

#include <signal.h>
#include <stddef.h>

static atomic_int stop_requested;

static void request_stop(int signal_number) {
    atomic_store(&stop_requested, signal_number);
}

const atomic_int *hs_catch_signals() {
    /* A batch system may send its signal twice, but a second Ctrl-C means now. */
    sigaction(SIGINT,
              &(struct sigaction){.sa_handler = request_stop, .sa_flags = (int)(SA_RESTART | SA_RESETHAND)},
              nullptr);
    static const int warnings[] = {SIGTERM, SIGUSR1, SIGUSR2, SIGXCPU, SIGHUP};
    struct sigaction hangup;
    sigaction(SIGHUP, nullptr, &hangup);
    for (size_t i = 0; i < sizeof warnings / sizeof *warnings; i++)
        if (warnings[i] != SIGHUP || hangup.sa_handler != SIG_IGN) /* as it is under nohup */
            sigaction(warnings[i], &(struct sigaction){.sa_handler = request_stop, .sa_flags = SA_RESTART},
                      nullptr);
    /* Neither a closed pipe nor a limit on file size is to kill a run without a word. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    return &stop_requested;
}
