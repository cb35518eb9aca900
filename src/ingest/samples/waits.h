// Time off the CPU, which `record --wall` sees from outside. For a process that has an agent it is
// in a stream of its own, which joins the agent's process and tracks.
#pragma once

#include "ingest/steps.h"
#include "profile/model/samples.h"

static inline bool is_wait(const struct stream_sample *sample) {
    return sample->labels.state != WAIT_NONE;
}

// Once the run's stream has been read.
void ingest_add_wait_metrics(struct ingest *ingest);

// Once the streams are in their last order. Sets `agent_stream` where there is one.
void ingest_pair_streams(struct ingest *ingest);
// Once every other stream has its process.
void ingest_join_streams(struct ingest *ingest);

// For a sample that has its track and its node. False if it must not be added yet.
bool ingest_finish_sample(struct ingest *ingest, const struct ingested_stream *stream,
                          const struct stream_sample *raw, struct sample *sample);
// Adds those that were held back, as queueing.h says.
void ingest_add_queued_samples(struct ingest *ingest);

void ingest_waits_deinit(struct ingest_waits *waits);
