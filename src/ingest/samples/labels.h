// Regions, events and pauses, from the streams into the profile.
#pragma once

#include "ingest/steps.h"
#include "profile/model/samples.h"

// For ENTRY_REGION, ENTRY_LABEL_FAULTS and ENTRY_CONTROL. False if the entry makes no sense.
bool ingest_read_label_entry(struct ingest *ingest, struct ingested_stream *stream,
                             const struct stream_entry *entry);
// Sets the sample's region and event.
void ingest_label_sample(const struct ingested_stream *stream, const struct stream_sample *raw,
                         struct sample *sample);
// Paused time, threads' given names, and notes. Once the run's elapsed time is among the facts.
void ingest_add_label_facts(struct ingest *ingest);
