// The events of `record -e`: each is a metric, whose unit is its name.
#pragma once

#include "ingest/ingest.h"

// Once every stream's definitions have been read.
void ingest_add_counter_metrics(struct ingest *ingest);

// 0 for a sample of time; else the counter's number, from 1.
static inline uint32_t counter_of(const struct stream_sample *sample) {
    return sample->flags >> SAMPLE_COUNTER_SHIFT & SAMPLE_COUNTER_MASK;
}
