// Things that a reader of the numbers should be told, each as "what happened: what to do".
#pragma once

#include "profile/model/profile.h"

// What a note means for the verdict.
enum note_effect { EFFECT_NONE, EFFECT_PARTIAL_JOB, EFFECT_LOST_DATA, EFFECT_NO_PYTHON };

// The kind, its name in files and JSON, and its effect. Streams may hold other names.
// clang-format off
#define EACH_NOTE_KIND(X) \
    X(ALLOCATIONS_MISSED, "allocations-missed", NONE) \
    X(ASSUMED_UNIT, "assumed-unit", NONE) \
    X(CYTHON_LINES, "cython-lines", NONE) \
    X(CUT_FILE, "cut-file", LOST_DATA) \
    X(DATABASE_REBUILT, "database-rebuilt", NONE) \
    X(DATABASE_UNSAVED, "database-unsaved", NONE) \
    X(DEBUG_SERVER, "debug-server", NONE) \
    X(EVENTS_REFUSED, "events-refused", NONE) \
    X(JIT_OBJECT_DAMAGED, "jit-object-damaged", NONE) \
    X(EVENTS_SCALED, "events-scaled", NONE) \
    X(IDENTICAL_CODE, "identical-code", NONE) \
    X(LOST_INDENTATION, "lost-indentation", NONE) \
    X(MERGE, "merge", NONE) \
    X(MIXED_JOBS, "mixed-jobs", PARTIAL_JOB) \
    X(MODULE_CHANGED, "module-changed", NONE) \
    X(MODULE_MISSING, "module-missing", NONE) \
    X(MODULE_UNREADABLE, "module-unreadable", NONE) \
    X(NEGATIVE_COST, "negative-cost", LOST_DATA) \
    X(NESTED_TOTALS, "nested-totals", NONE) \
    X(PARTIAL_LISTING, "partial-listing", NONE) \
    X(PENDING_LOG, "pending-log", NONE) \
    X(PYTHON_UNSUPPORTED, "python-unsupported", NO_PYTHON) \
    X(RANK_DAMAGED, "rank-damaged", PARTIAL_JOB) \
    X(RANK_KILLED, "rank-killed", PARTIAL_JOB) \
    X(RANK_MISSING, "rank-missing", PARTIAL_JOB) \
    X(RANK_RUNNING, "rank-running", PARTIAL_JOB) \
    X(RECORDED_FILTER, "recorded-filter", NONE) \
    X(SECOND_REPORT, "second-report", NONE) \
    X(SKIPPED_LINE, "skipped-line", NONE) \
    X(STILL_RUNNING, "still-running", NONE) \
    X(STOPPED_EARLY, "stopped-early", LOST_DATA) \
    X(STREAM_DAMAGED, "stream-damaged", LOST_DATA) \
    X(TOO_MANY_REGIONS, "too-many-regions", NONE) \
    X(TOTALS_BY_CALL_COUNT, "totals-by-call-count", NONE) \
    X(TOTALS_BY_LINE, "totals-by-line", NONE) \
    X(TOTALS_IN_CYCLES, "totals-in-cycles", NONE) \
    X(UNBALANCED_LABELS, "unbalanced-labels", NONE) \
    X(UNMATCHED_OWNER, "unmatched-owner", NONE) \
    X(UNUSABLE_ROWS, "unusable-rows", LOST_DATA) \
    X(WRAPPED_LINES, "wrapped-lines", NONE) \
    X(WRONG_FORMAT, "wrong-format", NONE)
// clang-format on

#define NOTE_ENUMERATOR(kind, name, effect) NOTE_##kind,
enum note_kind { NOTE_OTHER, EACH_NOTE_KIND(NOTE_ENUMERATOR) };
#undef NOTE_ENUMERATOR

// An equal note is kept once.
void profile_add_note(struct profile *profile, enum note_kind kind, const char *format, ...)
    PRINTF_LIKE(3);
bool profile_has_note(const struct profile *profile, enum note_kind kind);
bool profile_has_note_with(const struct profile *profile, enum note_effect effect);
