#include "support.h"

#include "base/files.h"
#include "model/model.h"

#include <errno.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static hs_path home; /* with its final slash */

static void require(bool condition, const char *what, const char *detail) {
    if (condition)
        return;
    fprintf(stderr, "%s: %s\n", what, detail);
    abort();
}

static bool is_at_home(const char *path) {
    const size_t length = strlen(home.chars);
    errno = ENOENT;
    return strncmp(path, home.chars, length) == 0 && !strchr(path + length, '/');
}

/* The linker sends the one call by which a deck reads files through this. */
// NOLINTBEGIN(bugprone-reserved-identifier)
bool __real_hs_file_read(const char *path, size_t most, hs_bytes *contents);

bool __wrap_hs_file_read(const char *path, size_t most, hs_bytes *contents) {
    return is_at_home(path) && __real_hs_file_read(path, most, contents);
}
// NOLINTEND(bugprone-reserved-identifier)

static void write_at_home(const char *name, const char *bytes, size_t size) {
    require(hs_file_write(hs_path_format("%s%s", home.chars, name).chars, bytes, size), "cannot write", name);
}

static void remove_home() {
    glob_t files = {};
    glob(hs_path_format("%s*", home.chars).chars, 0, nullptr, &files);
    for (size_t i = 0; i < files.gl_pathc; i++)
        unlink(files.gl_pathv[i]);
    globfree(&files);
    rmdir(home.chars);
}

static void make_home() {
    const char *base = getenv("TMPDIR");
    hs_path folder = hs_path_format("%s/halostep-fuzz.XXXXXX", base && *base ? base : "/tmp");
    require(mkdtemp(folder.chars), "cannot make", folder.chars);
    home = hs_path_format("%s/", folder.chars);
    atexit(remove_home);
    glob_t models = {};
    require(glob("models/*.yaml", 0, nullptr, &models) == 0, "no models here", "use scripts/fuzz");
    for (size_t i = 0; i < models.gl_pathc; i++) {
        hs_bytes model;
        require(__real_hs_file_read(models.gl_pathv[i], SIZE_MAX, &model), "cannot read", models.gl_pathv[i]);
        write_at_home(strrchr(models.gl_pathv[i], '/') + 1, model.bytes, model.size);
        free(model.bytes);
    }
    globfree(&models);
}

void fuzz_write_part(const char *bytes, size_t size) {
    write_at_home("part", bytes, size);
}

bool fuzz_accepted(hs_status status, const hs_error *error) {
    require(status == error->status, "the status is not the one recorded", error->message);
    require(status == HS_OK || (status == HS_BAD_INPUT && error->message[0]), "no refusal", error->message);
    return status == HS_OK;
}

void fuzz_deck(const char *text, size_t size, const char *setting, hs_arena *arena) {
    const hs_source source = {.name = "deck", .folder = home.chars, .bytes = text, .size = size};
    const hs_source change = {
        .name = "--set", .folder = home.chars, .bytes = setting, .size = setting ? strlen(setting) : 0};
    const hs_deck *deck = nullptr, *again = nullptr;
    const hs_model *model = nullptr;
    hs_error error = {};
    const hs_tree *root = nullptr;
    if (!fuzz_accepted(hs_read_with_includes(&source, arena, &root, &error), &error) ||
        !fuzz_accepted(hs_deck_make(&source, root, &change, setting != nullptr, arena, &deck, &error),
                       &error))
        return;
    const hs_source saved = {.name = "checkpoint", .bytes = deck->yaml, .size = strlen(deck->yaml)};
    require(hs_deck_read(&saved, nullptr, 0, arena, &again, &error) == HS_OK, "a restart would fail",
            error.message);
    require(strcmp(again->yaml, deck->yaml) == 0, "a restart would see another deck", again->yaml);
    fuzz_accepted(hs_model_build(deck, nullptr, HS_PARTICULAR, arena, &model, &error), &error);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (!home.chars[0])
        make_home();
    jmp_buf escape;
    hs_arena arena = {.escape = &escape};
    if (setjmp(escape))
        require(false, "out of memory", "the limits let a small deck ask for too much");
    fuzz_one(hs_arena_string(&arena, (const char *)data, size), size, &arena);
    hs_arena_free(&arena);
    return 0;
}
