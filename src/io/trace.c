#include "io/trace.h"

#include "base/c_locale.h"
#include "io/json.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define OPENING "{\"otherData\": {\"program\": \"halostep\"}, \"traceEvents\": ["

hs_status hs_trace_check(const char *path, hs_error *error) {
    FILE *file = fopen(path, "a+e");
    if (!file)
        return hs_fail_errno(error, "write", path);
    char start[sizeof OPENING] = "";
    struct stat status;
    const bool other = fstat(fileno(file), &status) == 0 && S_ISREG(status.st_mode) &&
                       fread(start, 1, strlen(OPENING), file) && strcmp(start, OPENING) != 0;
    fclose(file);
    return other ? hs_fail(error, HS_BAD_INPUT,
                           "'%s' exists, and is no trace of halostep's; name another file", path)
                 : HS_OK;
}

/* A worker is shown as a process, and each of its tracks as a thread. */
static json_object *make_event(const char *name, const char *phase, int worker, int track,
                               json_object *details) {
    json_object *event = json_object_new_object();
    hs_json_text(event, "name", name);
    hs_json_text(event, "ph", phase);
    hs_json_count(event, "pid", worker + 1);
    hs_json_count(event, "tid", (worker + 1) * HS_TRACKS + track);
    json_object_object_add(event, "args", details);
    return event;
}

static json_object *make_name(const char *kind, const char *name, int worker, int track) {
    json_object *details = json_object_new_object();
    hs_json_text(details, "name", name);
    return make_event(kind, "M", worker, track, details);
}

/* In whole nanoseconds, so that an event that ends as the next begins does not seem to overlap it. */
static void put_microseconds(json_object *event, const char *key, double nanoseconds) {
    char digits[32];
    HS_IN_C_LOCALE;
    snprintf(digits, sizeof digits, "%.3f", 1e-3 * nanoseconds);
    json_object_object_add(event, key, json_object_new_double_s(1e-3 * nanoseconds, digits));
}

/* One at a time, since a whole tree of them would take a gigabyte. */
static void print_event(FILE *file, const char *before, json_object *event) {
    fprintf(file, "%s\n%s", before, json_object_to_json_string_ext(event, JSON_C_TO_STRING_PLAIN));
    json_object_put(event);
}

static void print_worker(FILE *file, int w, const hs_worker_report *worker, double origin) {
    static const char *const tracks[HS_TRACKS] = {"kernels", "copies", "halos in", "thread"};
    const hs_path name = hs_path_format("worker %d (%s)", w, hs_worker_device(worker).chars);
    double free_from[HS_TRACKS] = {}; /* the GPU's clock is matched to the host's only roughly */
    print_event(file, w ? "," : "", make_name("process_name", name.chars, w, 0));
    for (int track = 0; track < HS_TRACKS; track++)
        print_event(file, ",", make_name("thread_name", tracks[track], w, track));
    for (int i = 0; i < worker->timeline.count; i++) {
        const hs_event *e = &worker->timeline.events[i];
        json_object *details = json_object_new_object(),
                    *event = make_event(e->name, "X", w, e->track, details);
        const double start = fmax(round(1e9 * (e->start - origin)), free_from[e->track]);
        free_from[e->track] = fmax(round(1e9 * (e->end - origin)), start);
        hs_json_count(details, "step", e->step);
        put_microseconds(event, "ts", start);
        put_microseconds(event, "dur", free_from[e->track] - start);
        print_event(file, ",", event);
    }
}

hs_status hs_trace_write(const char *path, const hs_report *report, int rank, double origin,
                         hs_error *error) {
    FILE *file = fopen(path, rank ? "ae" : "we");
    if (!file)
        return hs_fail_errno(error, "write", path);
    fputs(rank ? "" : OPENING, file);
    for (int w = 0; w < report->worker_count; w++)
        if (report->workers[w].rank == rank)
            print_worker(file, w, &report->workers[w], origin);
    fputs(rank + 1 < report->rank_count ? "" : "]}\n", file);
    const bool failed = ferror(file);
    return fclose(file) != 0 || failed ? hs_fail_errno(error, "write", path) : HS_OK;
}
