#include "io/ledger.h"

#include "deck/difference.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The columns are the case, its keys, three more, the history values, and the last four. */
static const char *const middle[] = {"status", "steps", "time"}, *const last[] = {"seconds", "device",
                                                                                  "message", "deck_xxh64"};
static const char *const states[] = {"", "finished", "failed", "stopped"};

struct hs_entry {
    hs_case_state state;
    const char *start, *end; /* the text of the cells before the history values, and after */
    const char *
        *values; /* by the ledger's name, as far as it had them; null for a name that the case lacks */
    int value_count;
    hs_short_text hash;
};

static const char *join(const char *const *cells, int count, hs_arena *scratch) {
    hs_text text = {.arena = scratch};
    hs_text_add(&text, "%s", "");
    for (int i = 0; i < count; i++)
        hs_text_add(&text, ",%s", hs_csv_cell(cells[i] ? cells[i] : "", scratch));
    return text.chars;
}

static hs_short_text hash_of(const hs_deck *deck) {
    return deck ? hs_deck_hash(deck) : (hs_short_text){"none"};
}

static bool is_among(const char *name, const char *const *names, int count) {
    for (int i = 0; i < count; i++)
        if (strcmp(names[i], name) == 0)
            return true;
    return false;
}

/* A key or a history value gets a prefix where another column has its name. */
static const char *label_of(const hs_ledger *ledger, const char *name, bool key, hs_arena *scratch) {
    const bool taken = strcmp(name, "case") == 0 || is_among(name, middle, HS_COUNT(middle)) ||
                       is_among(name, last, HS_COUNT(last)) ||
                       (!key && is_among(name, ledger->cases->keys, ledger->cases->key_count));
    return taken ? hs_arena_format(scratch, "%s.%s", key ? "key" : "history", name) : name;
}

static int column_of(hs_ledger *ledger, const char *name) {
    for (int i = 0; i < ledger->name_count; i++)
        if (strcmp(ledger->names[i], name) == 0)
            return i;
    HS_PUSH(&ledger->arena, ledger->names, ledger->name_count, hs_arena_format(&ledger->arena, "%s", name));
    return ledger->name_count - 1;
}

/* `cells` has those of a whole row, with `count` history values. */
static const struct hs_entry *enter(hs_ledger *ledger, int64_t number, const char *const *cells, int count,
                                    hs_arena *scratch) {
    hs_arena *arena = &ledger->arena;
    const int before = 1 + ledger->cases->key_count + HS_COUNT(middle);
    struct hs_entry *entry = HS_NEW(arena, struct hs_entry, 1);
    *entry = (struct hs_entry){
        .start = hs_arena_format(arena, "%s", join(cells, before, scratch) + 1),
        .end = hs_arena_format(arena, "%s", join(cells + before + count, HS_COUNT(last), scratch)),
        .values = HS_NEW(arena, const char *, count),
        .value_count = count};
    for (int i = 0; i < count; i++)
        entry->values[i] = cells[before + i] ? hs_arena_format(arena, "%s", cells[before + i]) : nullptr;
    for (int state = 0; state < HS_COUNT(states); state++)
        entry->state = strcmp(states[state], cells[before - HS_COUNT(middle)]) == 0 ? (hs_case_state)state
                                                                                    : entry->state;
    snprintf(entry->hash.chars, sizeof entry->hash.chars, "%s", cells[before + count + HS_COUNT(last) - 1]);
    while (ledger->entry_count <= number)
        HS_PUSH(arena, ledger->entries, ledger->entry_count, nullptr);
    return ledger->entries[number] = entry;
}

static const char *heading_of(const hs_ledger *ledger, hs_arena *scratch) {
    const char **keys = HS_NEW(scratch, const char *, ledger->cases->key_count);
    for (int key = 0; key < ledger->cases->key_count; key++)
        keys[key] = label_of(ledger, ledger->cases->keys[key], true, scratch);
    return hs_arena_format(scratch, "case%s%s%s%s\n", join(keys, ledger->cases->key_count, scratch),
                           join(middle, HS_COUNT(middle), scratch),
                           join(ledger->names, ledger->name_count, scratch),
                           join(last, HS_COUNT(last), scratch));
}

static void print_entry(const hs_ledger *ledger, const struct hs_entry *entry, hs_text *text) {
    hs_text_add(text, "%s%s", entry->start, join(entry->values, entry->value_count, text->arena));
    for (int i = entry->value_count; i < ledger->name_count; i++)
        hs_text_add(text, ",");
    hs_text_add(text, "%s\n", entry->end);
}

/* A kill may have cut the last row short, which is then as if it had never been written. */
static hs_status take_in(hs_ledger *ledger, hs_csv *csv, const char *path, hs_arena *scratch,
                         hs_error *error) {
    const int before = 1 + ledger->cases->key_count + HS_COUNT(middle);
    hs_csv_row header, row;
    HS_TRY(hs_csv_read(csv, (hs_stops){}, scratch, &header, error));
    for (int i = before; i < header.count - HS_COUNT(last); i++)
        column_of(ledger, header.cells[i]);
    if (!header.count ||
        strcmp(hs_arena_format(scratch, "%s\n", join(header.cells, header.count, scratch) + 1),
               heading_of(ledger, scratch)) != 0)
        return hs_fail(error, HS_BAD_INPUT,
                       "'%s' is of a sweep with other keys: name another folder with -o, or start again with "
                       "--overwrite",
                       path);
    while (hs_csv_read(csv, (hs_stops){}, scratch, &row, &(hs_error){}) == HS_OK && row.count) {
        const int64_t number = strtoll(row.cells[0], nullptr, 10);
        const char *hash = row.cells[row.count - 1];
        if (row.count == header.count && number >= 0 && number < row.line + (int64_t)HS_MOST_CASES &&
            (strlen(hash) == 17 || strcmp(hash, "none") == 0))
            enter(ledger, number, row.cells, ledger->name_count, scratch);
    }
    return HS_OK;
}

hs_status hs_ledger_open(hs_ledger *ledger, bool resume, hs_error *error) {
    const hs_path path = hs_folder_file(ledger->folder, HS_LEDGER_FILE);
    hs_arena scratch = {.escape = ledger->arena.escape};
    hs_csv *csv = nullptr;
    if (resume && access(path.chars, F_OK) == 0 && hs_csv_open(path.chars, &csv, error) == HS_OK)
        take_in(ledger, csv, path.chars, &scratch, error);
    hs_csv_close(csv);
    hs_arena_free(&scratch);
    HS_TRY(error->status);
    return hs_ledger_write(ledger, error);
}

hs_case_state hs_ledger_state(const hs_ledger *ledger, int64_t number) {
    return number < ledger->entry_count && ledger->entries[number] ? ledger->entries[number]->state
                                                                   : HS_CASE_UNKNOWN;
}

bool hs_ledger_matches(const hs_ledger *ledger, int64_t number, const hs_deck *deck) {
    return strcmp(ledger->entries[number]->hash.chars, hash_of(deck).chars) == 0;
}

hs_status hs_ledger_forget(hs_ledger *ledger, int64_t number, hs_error *error) {
    ledger->entries[number] = nullptr;
    return hs_ledger_write(ledger, error);
}

static const char *number_text(double number, hs_arena *scratch) {
    return hs_arena_format(scratch, "%s", hs_text_number(number, sizeof number).chars);
}

static const struct hs_entry *enter_outcome(hs_ledger *ledger, hs_outcome o, hs_arena *scratch) {
    const hs_status status = o.error->status;
    const bool begun = o.report && o.report->stopped_by;
    const int keys = ledger->cases->key_count, found = o.deck ? o.deck->history.count : 0;
    int *columns = HS_NEW(scratch, int, found);
    for (int i = 0; i < found; i++)
        columns[i] = column_of(ledger, label_of(ledger, o.deck->history.names[i], false, scratch));
    const char **cells = HS_NEW(scratch, const char *,
                                1 + keys + HS_COUNT(middle) + ledger->name_count + HS_COUNT(last)),
               **cell = cells;
    *cell++ = hs_arena_format(scratch, "%" PRId64, o.c->number);
    for (int key = 0; key < keys; key++)
        *cell++ = o.c->values[key];
    *cell++ = states[status == HS_OK        ? HS_CASE_FINISHED
                     : status == HS_STOPPED ? HS_CASE_STOPPED
                                            : HS_CASE_FAILED];
    *cell++ = begun ? hs_arena_format(scratch, "%" PRId64, o.report->progress.step) : nullptr;
    *cell++ = begun ? number_text(o.report->progress.time, scratch) : nullptr;
    for (int i = 0; begun && status == HS_OK && i < found; i++)
        cell[columns[i]] = number_text(o.report->last_row[i], scratch);
    cell += ledger->name_count;
    *cell++ = hs_arena_format(scratch, "%.6f", o.seconds);
    *cell++ = begun ? hs_arena_format(scratch, "%s", hs_worker_device(o.report->workers).chars) : nullptr;
    *cell++ = status == HS_STOPPED
                  ? nullptr
                  : hs_arena_string(scratch, o.error->message, strcspn(o.error->message, "\r\n"));
    *cell = hs_arena_format(scratch, "%s", hash_of(o.deck).chars);
    return enter(ledger, o.c->number, cells, ledger->name_count, scratch);
}

hs_status hs_ledger_add(hs_ledger *ledger, hs_outcome outcome, hs_error *error) {
    hs_arena scratch = {.escape = ledger->arena.escape};
    hs_text line = {.arena = &scratch};
    const int names = ledger->name_count;
    print_entry(ledger, enter_outcome(ledger, outcome, &scratch), &line);
    const hs_path path = hs_folder_file(ledger->folder, HS_LEDGER_FILE);
    FILE *file = names == ledger->name_count ? fopen(path.chars, "abe") : nullptr;
    const bool written = file && fputs(line.chars, file) >= 0, closed = file && fclose(file) == 0;
    hs_arena_free(&scratch);
    return written && closed ? HS_OK : hs_ledger_write(ledger, error);
}

hs_status hs_ledger_write(const hs_ledger *ledger, hs_error *error) {
    hs_arena scratch = {.escape = ledger->arena.escape};
    hs_text text = {.arena = &scratch};
    hs_text_add(&text, "%s", heading_of(ledger, &scratch));
    for (int i = 0; i < ledger->entry_count; i++)
        if (ledger->entries[i])
            print_entry(ledger, ledger->entries[i], &text);
    const hs_status status = hs_folder_write(ledger->folder, HS_LEDGER_FILE, text.chars, error);
    hs_arena_free(&scratch);
    return status;
}
