// One recording's folder: raw/ is the truth, and the database is made from it.
#pragma once

#include "result/result.h"

// Whether the folder holds raw streams.
bool result_has_raw_data(const char *folder);
// Where any result folder has its database. The caller frees it.
char *result_database_path(const char *folder);

// Opens the folder's database, first making it if it is missing, stale or damaged (in memory alone
// if the folder is read-only). Works while the result is still being recorded.
MUST_CHECK struct error *recorded_result_open(const char *folder,
                                              const struct result_options *options,
                                              struct profile **profile);

// Keeps the profile as the folder's database, unless the folder is read-only. The profile is there
// in memory either way, so a failure becomes one of its notes.
void result_keep_database(const char *folder, const struct result_options *options,
                          struct profile *profile);

static inline bool may_reuse_database(const struct result_options *options) {
    return !options->reparse && !options->ingest.debug_folder_count;
}
