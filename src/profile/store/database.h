// profile.db: a profile as one SQLite file that stands alone. docs/reference/database.md has the
// schema.
#pragma once

#include "profile/model/profile.h"

enum { DATABASE_SCHEMA_VERSION = 2 };

enum database_fault {
    DATABASE_SOUND,
    DATABASE_UNREADABLE, // missing, or not ours to read
    DATABASE_DAMAGED,
    DATABASE_TOO_NEW, // a later auger wrote it: never replace it
    DATABASE_FOREIGN, // SQLite, but another program's
};

// Writes beside `path`, then renames: on failure an older file stays whole.
MUST_CHECK struct error *database_save(struct profile *profile, const char *path);
// The same in two steps, for a small profile that is yet to come. The first makes the empty tables.
struct database_draft;
MUST_CHECK struct error *database_draft_create(const char *path, struct database_draft **draft);
MUST_CHECK struct error *database_draft_finish(struct database_draft *draft,
                                               struct profile *profile);
void database_draft_destroy(struct database_draft *draft);
DEFINE_SCOPED_POINTER(struct database_draft, database_draft_destroy)
#define SCOPED_DATABASE_DRAFT SCOPED_POINTER(database_draft_destroy) struct database_draft

// Never writes to the file or beside it. `fault` may be NULL.
MUST_CHECK struct error *database_open(const char *path, enum database_fault *fault,
                                       struct profile **profile);
// The same for a file that is open and can seek, such as a memfd. Takes the descriptor over.
MUST_CHECK struct error *database_open_descriptor(int fd, const char *name,
                                                  enum database_fault *fault,
                                                  struct profile **profile);

// Whether a file that starts with these bytes (100 are enough) is a profile.db.
bool database_is_ours(const void *start, size_t size);
