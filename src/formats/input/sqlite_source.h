// Files that are SQLite databases, which must be read by position instead of as a stream.
#pragma once

#include "formats/input/head.h"
#include "profile/sqlite_file.h"

bool is_sqlite_head(const struct file_head *head);

// The file itself, read-only; or for a pipe or a compressed file, a copy in memory.
MUST_CHECK struct error *source_as_descriptor(struct source *source, int *fd);
