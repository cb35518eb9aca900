// Keeps the machine code of hot functions in the profile, with the line of each instruction.
#pragma once

#include "ingest/steps.h"

// Fills each binary's `heat` from the raw trees.
void ingest_measure_heat(struct ingest *ingest);
// From the result; or, if the binary is gone, from the earlier profile.
void ingest_keep_hot_code(struct ingest *ingest, const struct binary *binary,
                          const struct symbol_result *result);
