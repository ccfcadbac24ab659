/* sweep.csv: a row for each case. It is also what a sweep that is resumed knows of the one before. */
#ifndef HS_IO_LEDGER_H
#define HS_IO_LEDGER_H

#include "deck/deck.h"
#include "io/cases.h"
#include "io/report.h"

#define HS_LEDGER_FILE "sweep.csv"

typedef enum { HS_CASE_UNKNOWN, HS_CASE_FINISHED, HS_CASE_FAILED, HS_CASE_STOPPED } hs_case_state;

typedef struct {
    const hs_folder *folder;
    const hs_cases *cases;
    const char **names; /* of the history values of any case */
    int name_count;
    struct hs_entry **entries; /* by case; null where there is none */
    int entry_count;
    hs_arena arena; /* its `escape` is for the caller to set */
} hs_ledger;

/* How a case went. */
typedef struct {
    const hs_case *c;
    const hs_error *error;
    const hs_deck *deck;     /* or null */
    const hs_report *report; /* or null */
    double seconds;
} hs_outcome;

/* Needs the folder and the cases. With `resume` it takes in the rows that are there, if any. */
hs_status hs_ledger_open(hs_ledger *ledger, bool resume, hs_error *error);

hs_case_state hs_ledger_state(const hs_ledger *ledger, int64_t number);

/* Whether a case that has a row was run with just this deck. */
bool hs_ledger_matches(const hs_ledger *ledger, int64_t number, const hs_deck *deck);

/* Takes a case's row out of the file. */
hs_status hs_ledger_forget(hs_ledger *ledger, int64_t number, hs_error *error);

/* The row goes to the end of the file at once. */
hs_status hs_ledger_add(hs_ledger *ledger, hs_outcome outcome, hs_error *error);

/* Replaces the file with one that has each case once, in order. */
hs_status hs_ledger_write(const hs_ledger *ledger, hs_error *error);

#endif
