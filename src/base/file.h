// Whole files: reading one, and replacing one so that no reader ever sees half of it.
#pragma once

#include "base/error.h"
#include "base/text.h"

// Appends all that is left in `fd`. False, with errno set, on failure.
bool read_to_end(int fd, struct text *contents);
// Appends the file's contents; works on /proc too. False, with errno set, on failure.
bool read_file(const char *path, struct text *contents);
// False unless all of those bytes were there.
bool read_at(int fd, uint64_t offset, void *out, size_t size);
// False, with errno set, on failure.
bool write_fully(int fd, const void *bytes, size_t size);
// Writes a temporary file beside `path`, then renames it.
MUST_CHECK struct error *replace_file(const char *path, const void *bytes, size_t size);

bool is_folder(const char *path);
// Whether both exist, and are one file or folder.
bool is_same_file(const char *a, const char *b);
char *path_join(const char *folder, const char *name);

// A file kept open, so that it can still be read after it has been deleted or replaced.
struct held_file {
    char *path;
    int fd;
};
