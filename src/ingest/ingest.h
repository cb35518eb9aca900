// From a result's raw streams to a profile. steps.h says how.
#pragma once

#include "ingest/options.h"
#include "profile/model/profile.h"
#include "stream/reader.h"
#include "symbols/symbols.h"

// `earlier` may be NULL.
MUST_CHECK struct error *ingest_streams(const char *raw_folder,
                                        const struct ingest_options *options,
                                        const struct profile *earlier, struct profile **profile);
// Reads streams that still grow, only to fill `options->binaries`.
void ingest_work_ahead(const char *raw_folder, const struct ingest_options *options,
                       const struct ingest_pace *pace);
// How a stream stands among a profile's inputs. One that is being written never matches.
struct input stream_as_input(struct profile *profile, const char *name,
                             const struct stream_reader *reader);
