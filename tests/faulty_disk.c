/* Preloaded, it watches the calls that change a folder, and lets one go wrong. These variables steer it:
 *
 *   FAULTY_FOLDER=PATH   the folder, by its real path
 *   FAULTY_LOG=FILE      gets a line for each such call
 *   FAULTY="WHAT N"      `kill`: the process is killed in the Nth, after half of any bytes
 *                        `fail`: the Nth fails, with EIO
 *                        `full`: from the Nth on, all that need room fail
 *                        `slow`: each sync of a checkpoint takes N milliseconds
 *                        `bare`: there are no locks and no links */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#define REAL(function) ((typeof(function) *)dlsym(RTLD_NEXT, #function))

static atomic_long calls;

/* The number of this kind of fault, or 0 if another is asked for. */
static long asked(const char *what) {
    const char *fault = getenv("FAULTY");
    return fault && strncmp(fault, what, strlen(what)) == 0 ? strtol(fault + strlen(what), nullptr, 10) : 0;
}

static bool is_watched(const char *path) {
    const char *folder = getenv("FAULTY_FOLDER");
    return folder && strncmp(path, folder, strlen(folder)) == 0;
}

typedef struct {
    char chars[PATH_MAX];
} file_name;

static file_name name_of(int file) {
    file_name name = {""};
    char link[32];
    snprintf(link, sizeof link, "/proc/self/fd/%d", file);
    return readlink(link, name.chars, sizeof name.chars - 1) < 0 ? (file_name){""} : name;
}

typedef struct {
    int file;
    const void *bytes;
    size_t size;
    off_t offset; /* or -1 */
} payload;

static bool goes_wrong(const char *call, const char *path, bool needs_room, const payload *data) {
    if (!is_watched(path))
        return false;
    const long number = atomic_fetch_add(&calls, 1) + 1;
    const bool fails = number == asked("fail"), full = needs_room && asked("full") && number >= asked("full");
    const char *log = getenv("FAULTY_LOG"), *folder = getenv("FAULTY_FOLDER");
    if (log && folder) {
        const int file = REAL(open)(log, O_WRONLY | O_APPEND | O_CREAT, 0666);
        dprintf(file, "%s %s%s\n", call, path + strlen(folder), fails || full ? " FAILS" : "");
        REAL(close)(file);
    }
    if (data && (number == asked("kill") || fails || full) &&
        (data->offset < 0 ? write(data->file, data->bytes, data->size / 2)
                          : REAL(pwrite)(data->file, data->bytes, data->size / 2, data->offset)) < 0)
        abort();
    if (number == asked("kill"))
        kill(getpid(), SIGKILL);
    if (fails || full)
        errno = full ? ENOSPC : EIO;
    return fails || full;
}

static bool is_bare(const char *path) {
    const bool bare = asked("bare") && is_watched(path);
    errno = bare ? ENOSYS : errno;
    return bare;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): the system's are reserved */

int open(const char *path, int flags, ...) {
    va_list more;
    va_start(more, flags);
    const mode_t mode = flags & O_CREAT ? va_arg(more, mode_t) : 0;
    va_end(more);
    return flags & O_CREAT && goes_wrong("create", path, true, nullptr) ? -1 : REAL(open)(path, flags, mode);
}

[[gnu::alias("open")]] int open64(const char *path, int flags, ...);

FILE *fopen(const char *path, const char *mode) {
    return *mode != 'r' && goes_wrong("create", path, true, nullptr) ? nullptr : REAL(fopen)(path, mode);
}

ssize_t pwrite(int file, const void *bytes, size_t size, off_t offset) {
    return goes_wrong("write", name_of(file).chars, true, &(payload){file, bytes, size, offset})
               ? -1
               : REAL(pwrite)(file, bytes, size, offset);
}

[[gnu::alias("pwrite")]] ssize_t pwrite64(int file, const void *bytes, size_t size, off64_t offset);

/* A stream's own writes cannot be intercepted, so it is left with a descriptor that takes none. */
static void watch_stream(FILE *stream) {
    const int file = stream && __fpending(stream) ? fileno(stream) : -1;
    if (file < 0 || !goes_wrong("write", name_of(file).chars, true,
                                &(payload){file, stream->_IO_write_base, __fpending(stream), -1}))
        return;
    const int reader = REAL(open)(name_of(file).chars, O_RDONLY);
    if (reader >= 0) {
        dup2(reader, file);
        REAL(close)(reader);
    }
}

int fflush(FILE *stream) {
    watch_stream(stream);
    return REAL(fflush)(stream);
}

static bool closes_wrong(int file) {
    return file >= 0 && (fcntl(file, F_GETFL) & O_ACCMODE) != O_RDONLY &&
           goes_wrong("close", name_of(file).chars, false, nullptr);
}

int fclose(FILE *stream) {
    watch_stream(stream);
    const bool wrong = closes_wrong(fileno(stream));
    const int result = REAL(fclose)(stream);
    errno = wrong ? EIO : errno;
    return wrong ? EOF : result;
}

int close(int file) {
    const bool wrong = closes_wrong(file);
    const int result = REAL(close)(file);
    errno = wrong ? EIO : errno;
    return wrong ? -1 : result;
}

/* No test crashes the machine, so nothing need reach the disk. */
int fsync(int file) {
    char start[4] = "";
    if (asked("slow") && pread(file, start, sizeof start, 0) > 0 &&
        memcmp(start, "\x89HDF", sizeof start) == 0)
        usleep((useconds_t)(1000 * asked("slow")));
    return goes_wrong("sync", name_of(file).chars, true, nullptr) ? -1 : 0;
}

[[gnu::alias("fsync")]] int fdatasync(int file);

int rename(const char *from, const char *to) {
    return goes_wrong("rename", to, true, nullptr) ? -1 : REAL(rename)(from, to);
}

int symlink(const char *target, const char *path) {
    return is_bare(path) || goes_wrong("link", path, true, nullptr) ? -1 : REAL(symlink)(target, path);
}

int link(const char *from, const char *to) {
    return is_bare(to) || goes_wrong("link", to, true, nullptr) ? -1 : REAL(link)(from, to);
}

int unlink(const char *path) {
    const bool counts = access(path, F_OK) == 0 && !strstr(path, "/.halostep-");
    return counts && goes_wrong("remove", path, false, nullptr) ? -1 : REAL(unlink)(path);
}

int flock(int file, int operation) {
    return is_bare(name_of(file).chars) ? -1 : REAL(flock)(file, operation);
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
