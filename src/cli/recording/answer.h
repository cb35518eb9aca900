// What `record` does between the program's end and the prompt.
#pragma once

#include "cli/recording/rank.h"
#include "record/recording.h"

// Parses the streams, keeps the database, packs the streams and prints the summary. Parsing now,
// while the modules' files are held, keeps their names whatever happens to them later.
MUST_CHECK struct error *answer_recording(const struct invocation *call,
                                          struct recording *recording,
                                          const struct rank_place *place);
