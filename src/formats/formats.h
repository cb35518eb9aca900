// Other profilers' files: one table of formats, each with its ways to detect, read and write.
// A new format is one file that defines a `struct format`, and one line in formats.c.
#pragma once

#include "base/text.h"
#include "profile/model/profile.h"

struct source;    // io/source.h
struct file_head; // io/head.h

struct format {
    const char *name;        // for `--from` and `export`
    const char *description; // a few words, for help
    const char *extension;   // the usual ending of a written file, with its dot
    bool is_binary;          // what `write` makes is not for a terminal
    bool needs_stacks;       // `write` cannot work from callers and callees alone
    bool is_only_time;       // so any other unit is written as milliseconds
    bool checks_depth;       // `read` refuses too deep a stack itself, naming the line
    // Any of these may be NULL. Call them through the functions below.
    bool (*detect)(const struct file_head *head);
    // What a file that was detected really is, and what to do; NULL if it can be read.
    const char *(*advise)(const struct file_head *head);
    struct error *(*read)(struct source *source, struct profile *profile);
    struct error *(*write)(struct profile *profile, metric_id metric, FILE *out);
};

// In the order in which they are tried.
extern const struct format *const FORMATS[];
extern const size_t FORMAT_COUNT;

enum format_use { FORMAT_READING, FORMAT_WRITING };

// The error, one of usage, lists the formats that there are.
MUST_CHECK struct error *format_find(const char *name, enum format_use use,
                                     const struct format **format);

// Reads a file, or standard input if `path` is "-": plain, gzip or zstd. With a NULL `format`, the
// content tells which it is. The profile comes back finished. What the user must be told (a cut
// file, a partial listing) is in its notes; nothing is printed.
MUST_CHECK struct error *format_read_path(const char *path, const struct format *format,
                                          struct profile **profile);
// The same for bytes in memory; `name` is for messages.
MUST_CHECK struct error *format_read_bytes(const char *name, const void *bytes, size_t size,
                                           const struct format *format, struct profile **profile);

// Writes one metric of a finished profile, and flushes.
MUST_CHECK struct error *format_write(const struct format *format, struct profile *profile,
                                      metric_id metric, FILE *out);
