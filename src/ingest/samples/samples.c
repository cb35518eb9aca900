// Adds the decoded samples to the profile, with their fitted weights and named stacks.
#include "ingest/steps.h"

#include "base/progress.h"
#include "ingest/memory/memory.h"
#include "ingest/samples/counters.h"
#include "ingest/samples/labels.h"
#include "ingest/samples/waits.h"
#include "ingest/stitch/stitch.h"

#include <math.h>

static void add_sample(struct ingest *ingest, struct stitcher *stitcher,
                       const struct sample_block *block, const struct stream_sample *raw,
                       node_id node) {
    struct profile *profile = ingest->profile;
    const struct ingested_stream *stream = block->stream;
    const struct ingested_thread *thread = block->thread;
    uint32_t counter = counter_of(raw);
    bool is_cpu_time = sample_metric_of(raw) == SAMPLED_TIME && !is_wait(raw);
    bool is_allocation = sample_metric_of(raw) == SAMPLED_ALLOCATION;
    double scale = !is_cpu_time ? 1 : thread->scales[weight_class_of(raw)];
    struct sample sample = {.time_ns = stream->offset_ns + raw->time_ns,
                            .weight = llround((double)raw->weight * scale),
                            .event = NO_EVENT,
                            .track = thread->track,
                            .node = node,
                            .metric = counter ? ingest->first_counter_metric + counter - 1
                                              : ingest->cpu_metric};
    if (sample.weight <= 0 || (sample_metric_of(raw) > ingest->counter_count && !is_allocation))
        return;
    if (node == ROOT_NODE && !(raw->flags & SAMPLE_BORROWS_STACK))
        sample.node = profile_marker_under(profile, node, MARKER_INCOMPLETE);
    sample.node = stitch_stack(stitcher, block, raw, sample.node);
    ingest_label_sample(stream, raw, &sample);
    if (sample_metric_of(raw) == SAMPLED_TIME &&
        (!is_wait(raw) || (stream->header.flags & STREAM_HAS_WAITS)))
        ingest_cover(ingest, &sample);
    if (is_cpu_time || is_allocation)
        ingest_memory_see_sample(ingest, stream, raw, &sample);
    if (is_allocation || (!counter && !ingest_finish_sample(ingest, stream, raw, &sample)))
        return;
    if (sample.state == STATE_LOCK && stitcher_is_waiting_for_pool(stitcher, node)) {
        sample.state = STATE_CONDITION;
        sample.lock = sample.lock_holder = 0;
    }
    profile_add_sample(profile, &sample);
}

static void add_block(struct ingest *ingest, struct stitcher *stitcher, struct sample_block *block,
                      const node_id *node_of_raw) {
    SCOPED_FREE uint8_t *bytes = TAKE(block->records);
    struct cursor records = cursor_over(bytes, block->records_size);
    struct stream_sample raw = {0};
    while (cursor_left(&records) && stream_read_fixed_part(&records, &raw))
        add_sample(ingest, stitcher, block, &raw, node_of_raw[cursor_varint(&records)]);
}

void ingest_add_samples(struct ingest *ingest) {
    SCOPED(stitcher_deinit) struct stitcher stitcher = {.ingest = ingest};
    vector_for_each (part, &ingest->parts) {
        part->nodes = ingest_name_stacks(ingest, &part->tree);
        raw_tree_deinit(&part->tree);
    }
    ingest_name_openmp_regions(ingest->profile);
    stitcher_find_callers(&stitcher);
    vector_for_each (part, &ingest->parts) {
        for (size_t i = part->first_block; i < part->end_block; i++) {
            progress_step("building the call tree", i, ingest->blocks.count);
            add_block(ingest, &stitcher, &ingest->blocks.items[i], part->nodes);
        }
    }
}
