// The metrics of memory, from the readings of resident size and the samples of allocations.
#pragma once

#include "ingest/steps.h"
#include "profile/model/samples.h"

// After the processes have been added.
void ingest_memory_begin(struct ingest *ingest);
// For each sample of CPU time or of an allocation, with its stack and its labels.
void ingest_memory_see_sample(struct ingest *ingest, const struct ingested_stream *stream,
                              const struct stream_sample *raw, const struct sample *sample);
// After the owners of functions have been decided.
void ingest_memory_finish(struct ingest *ingest);
void ingest_memory_destroy(struct ingest_memory *memory);
