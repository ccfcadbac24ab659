/* Compiles C text with the machine's C compiler, which is started without a shell. */
#include "device/compile.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

/* The stages say which products are fused, so the compiler may fuse none. */
static const char *const flags[] = {
    "-std=c2x", /* C23, by the name that a node's older compiler knows too */
    "-O3",
    "-march=native",
    "-ffp-contract=off",
    "-fno-math-errno",
    "-fno-trapping-math",
    "-fno-builtin",
    "-fopenmp-simd",
    "-fPIC",
    "-w",
#ifdef __x86_64__
    "-mprefer-vector-width=512",
#endif
};

static const char *compiler() {
    const char *name = getenv("HALOSTEP_CC");
    return name && *name ? name : "cc";
}

/* Where the program ignores SIGCHLD, or reaps children itself, the wait still lasts but the status is -1. */
static bool await(pid_t child, int *status) {
    *status = -1;
    return TEMP_FAILURE_RETRY(waitpid(child, status, 0)) >= 0 || errno == ECHILD;
}

/* Runs the compiler with the flags and with `more`, which ends in null, and gives what it prints. Unless it
 * `talks`, it prints only of failures. */
static hs_status run_compiler(const char *const *more, bool talks, hs_bytes *output, hs_error *error) {
    const char *arguments[32] = {compiler()};
    int count = 1;
    for (int i = 0; i < HS_COUNT(flags); i++)
        arguments[count++] = flags[i];
    while (*more)
        arguments[count++] = *more++;
    const int printed = memfd_create("compiler output", MFD_CLOEXEC);
    if (printed < 0)
        return hs_fail_errno(error, "start", compiler());
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, printed, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, printed, STDERR_FILENO);
    pid_t child = 0;
    int status = 0;
    errno = posix_spawnp(&child, arguments[0], &actions, nullptr, (char *const *)arguments, environ);
    if (errno)
        hs_error_set(error, HS_MACHINE_FAILED,
                     "running on the CPU needs a C compiler, but '%s' cannot be started: %m; install gcc, or "
                     "set HALOSTEP_CC",
                     arguments[0]);
    else if (!await(child, &status) ||
             !hs_file_read(hs_path_format("/proc/self/fd/%d", printed).chars, 1 << 20, output))
        hs_fail_errno(error, "follow", arguments[0]);
    else if (status > 0 || (status < 0 && output->size && !talks))
        hs_error_set(error, HS_MACHINE_FAILED, "the C compiler '%s' failed:\n%s", arguments[0],
                     output->bytes);
    posix_spawn_file_actions_destroy(&actions);
    close(printed);
    return error->status;
}

/* The predefined macros give the compiler's version and what -march=native means here, which matters
 * where machines share a home folder. */
hs_status hs_cc_identify(hs_text *identity, hs_error *error) {
    hs_bytes macros = {};
    if (run_compiler((const char *[]){"-E", "-dM", "-x", "c", "/dev/null", nullptr}, true, &macros, error) ==
        HS_OK)
        hs_text_append(identity, macros.bytes, macros.size);
    free(macros.bytes);
    for (int i = 0; i < HS_COUNT(flags); i++)
        hs_text_add(identity, " %s", flags[i]);
    return error->status;
}

hs_status hs_cc_compile(const char *source, hs_bytes *library, hs_error *error) {
    const char *base = getenv("TMPDIR");
    hs_path folder = hs_path_format("%s/halostep.XXXXXX", base && *base ? base : "/tmp");
    if (!mkdtemp(folder.chars))
        return hs_fail_errno(error, "make the temporary folder", folder.chars);
    const hs_path input = hs_path_format("%s/pass.c", folder.chars),
                  output = hs_path_format("%s/pass.so", folder.chars);
    hs_bytes printed = {};
    if (!hs_file_write(input.chars, source, strlen(source)))
        hs_fail_errno(error, "write", input.chars);
    else if (run_compiler((const char *[]){"-shared", "-o", output.chars, input.chars, "-lm", nullptr}, false,
                          &printed, error) == HS_OK &&
             !hs_file_read(output.chars, 1 << 30, library))
        hs_fail_errno(error, "read", output.chars);
    free(printed.bytes);
    unlink(input.chars);
    unlink(output.chars);
    rmdir(folder.chars);
    return error->status;
}
