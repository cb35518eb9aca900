// Opens and indexes the program's binaries while it runs, so that the answer to a short run comes
// as soon as it ends. It uses only a CPU that is idle and memory that is plentiful.
#pragma once

#include "ingest/options.h"

// NULL if there is no room for it. `options` must last until it is stopped.
struct read_ahead *read_ahead_start(const char *stream_folder,
                                    const struct ingest_options *options);
// Returns what it has opened, or NULL. That is meant to last until auger exits, which is sooner
// done than closing it.
struct binary_cache *read_ahead_stop(struct read_ahead *ahead);
