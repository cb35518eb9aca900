// SQLite on a file that the caller has opened. It takes no lock and touches no other file (no
// journal, no WAL), so it works on NFS, on Lustre and in read-only folders, whatever the path.
#pragma once

#include "base/safe/common.h"
#include "base/scope.h"

#include <sqlite3.h>

#define SQLITE_MAGIC "SQLite format 3" // how every database starts, with its NUL

// Read-only unless `writable`. The descriptor must outlive the connection. NULL on failure.
sqlite3 *sqlite_open_descriptor(int fd, bool writable);

// Makes a connection safe on a file from anywhere: no view or trigger in the file ever runs.
void sqlite_distrust(sqlite3 *database);

// NULL on failure, as when a table or column is missing.
sqlite3_stmt *sqlite_prepare(sqlite3 *database, const char *sql);

// Why the last call failed, with the system's reason if there is one.
const char *sqlite_reason(sqlite3 *database);

DEFINE_SCOPED_POINTER(sqlite3, sqlite3_close)
DEFINE_SCOPED_POINTER(sqlite3_stmt, sqlite3_finalize)
#define SCOPED_SQLITE SCOPED_POINTER(sqlite3_close) sqlite3
#define SCOPED_STATEMENT SCOPED_POINTER(sqlite3_finalize) sqlite3_stmt
