#include "io/overview.h"

#include "io/checkpoint.h"
#include "io/contents.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* "64 x 32 float64", or "scalar" */
static const char *shape_of(const hs_array_facts *array, hs_arena *arena) {
    hs_text shape = {.arena = arena};
    for (int axis = 0; axis < array->rank; axis++)
        hs_text_add(&shape, "%s%" PRId64 " ", axis ? "x " : "", array->points[axis]);
    return array->rank ? hs_arena_format(arena, "%sfloat%d", shape.chars, 8 * array->word) : "scalar";
}

static hs_status add_range(const hs_state_file *file, const hs_array_facts *array, hs_text *text,
                           hs_error *error) {
    double range[2];
    hs_error damage = {};
    if (hs_contents_range(file, array, range, &damage) != HS_OK)
        return hs_fail(error, damage.status, "%s, in the values of '%s'", damage.message, array->name);
    if (isnan(range[0]))
        hs_text_add(text, "holds NaN");
    else if (array->rank)
        hs_text_add(text, "%.6g to %.6g", range[0], range[1]);
    else
        hs_text_add(text, "%.6g", range[0]);
    hs_text_add(text, "%s%s\n", array->units ? " " : "", array->units ? array->units : "");
    return HS_OK;
}

static hs_status add_arrays(const hs_state_file *file, const hs_contents *contents, hs_text *text,
                            hs_error *error) {
    int64_t names = 0, shapes = 0;
    for (int i = 0; i < contents->count; i++) {
        names = hs_max(names, (int64_t)strlen(contents->arrays[i].name));
        shapes = hs_max(shapes, (int64_t)strlen(shape_of(&contents->arrays[i], text->arena)));
    }
    for (int i = 0; i < contents->count; i++) {
        const hs_array_facts *array = &contents->arrays[i];
        hs_text_add(text, "  %-*s  %-*s  ", (int)names, array->name, (int)shapes,
                    shape_of(array, text->arena));
        HS_TRY(add_range(file, array, text, error));
    }
    return HS_OK;
}

static hs_status describe(const hs_state_file *file, bool deck, hs_text *text, hs_error *error) {
    hs_contents contents;
    hs_checkpoint_header header = {};
    hs_error unread = {};
    const bool snapshot = hs_contents_read(file, text->arena, &contents, &unread) == HS_OK &&
                          !contents.checkpoint && contents.version <= HS_FORMAT_VERSION;
    /* The header's reader is the one that can say what else a file is. */
    if (deck || contents.checkpoint || !contents.version || contents.version > HS_FORMAT_VERSION)
        HS_TRY(hs_checkpoint_read_header(file, text->arena, &header, error));
    if (deck) {
        hs_text_add(text, "%s", header.deck->bytes);
        return HS_OK;
    }
    if (unread.status != HS_OK)
        return hs_fail(error, unread.status, "%s", unread.message);
    hs_text_add(text, "%s: a %s", file->name.chars, snapshot ? "snapshot" : "checkpoint");
    if (contents.title)
        hs_text_add(text, " of \"%.*s\"", (int)strcspn(contents.title, "\n"), contents.title);
    hs_text_add(text, " at step %" PRId64 " (t = %.9g)\n", contents.step, contents.time);
    return add_arrays(file, &contents, text, error);
}

hs_status hs_overview_file(const char *path, bool deck, hs_text *text, hs_error *error) {
    hs_text lines = {.arena = text->arena};
    hs_state_file file;
    struct stat status;
    if (stat(path, &status) != 0)
        return hs_fail(error, HS_BAD_INPUT, "cannot read '%s': %m", path);
    if (!S_ISREG(status.st_mode))
        return hs_fail(error, HS_BAD_INPUT, "cannot read '%s': it is not a plain file", path);
    if (hs_state_file_open(path, &file, error) != HS_OK) {
        const hs_error cause = *error;
        *error = (hs_error){};
        return hs_fail(error, cause.status, "%s; it is damaged, or is no checkpoint or snapshot",
                       cause.message);
    }
    describe(&file, deck, &lines, error);
    hs_state_file_close(&file, error);
    HS_TRY(error->status);
    hs_text_append(text, lines.chars, lines.length);
    return HS_OK;
}
