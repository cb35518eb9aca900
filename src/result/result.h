// Finding and opening a profile, wherever it is kept.
#pragma once

#include "formats/formats.h"
#include "ingest/options.h"
#include "ingest/owners/owners.h"

struct result_options {
    struct ingest_options ingest; // giving debug folders makes a database again
    const struct format *format;  // of a file, whatever it looks like; or NULL
    bool reparse;                 // even if the database is up to date
    bool writes_nothing;          // someone else writes the database, or may be doing so
    VECTOR(struct owner_choice) owner_choices; // never written to the result that is opened
};

// Opens a result folder, a folder of ranks or runs, a database, any file that can be imported, or
// "-". A database that is missing or stale is made again. Prints nothing.
MUST_CHECK struct error *result_open(const char *path, const struct result_options *options,
                                     struct profile **profile);

bool is_result_folder(const char *path);
// The result in the current folder with `newer_count` results newer than it, or NULL.
char *find_recent_result(size_t newer_count);
