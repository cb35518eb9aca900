// The events of `record -e`: each is a metric, whose unit is its name.
#pragma once

#include "ingest/steps.h"

// Once every stream's definitions have been read.
void ingest_add_counter_metrics(struct ingest *ingest);

// The number of its counter, from 1; else 0.
static inline uint32_t counter_of(const struct stream_sample *sample) {
    enum sample_metric metric = sample_metric_of(sample);
    return metric <= SAMPLED_LAST_COUNTER ? metric : 0;
}
