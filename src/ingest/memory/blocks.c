// Replays the lives of one process's sampled blocks, for `allocated` and `leaked`.
#include "ingest/memory/parts.h"

enum {
    LARGEST_PYTHON_ARENA_BYTES = 1 << 20, // those are sampled like blocks: each is soon full
    SHORT_LIVES_PER_PROCESS = 20,
};

bool is_pool(const struct profile *profile, const struct sample *sample, enum allocator allocator) {
    const struct function *mapper = profile_node_function(profile, sample->node);
    return allocator == ALLOCATOR_STATIC ||
           (allocator == ALLOCATOR_MMAP && sample->request_bytes > LARGEST_PYTHON_ARENA_BYTES &&
            (mapper->owner != OWNER_USER ||
             strcasestr(profile_string(profile, mapper->name), "alloc")));
}

static void add_block(struct profile *profile, struct process_memory *process,
                      const uint64_t *values) {
    enum { ID, SITE, SIZE, WEIGHT, BIRTH, ALLOCATOR, EVENT };
    struct held_block block = {.freed_ns = INT64_MAX, .allocator = values[ALLOCATOR]};
    uint32_t index;
    if (id_map_get(&process->allocation_of_site, values[SITE], &index))
        block.sample = process->allocations.items[index].sample;
    else
        block.sample =
            remainder_of(profile, process,
                         block.allocator == ALLOCATOR_STATIC ? MARKER_STATIC : MARKER_UNSAMPLED, 0);
    block.sample.time_ns = stream_profile_time_ns(process->stream, (int64_t)values[BIRTH]);
    block.sample.request_bytes = MAX(values[SIZE], 1);
    block.sample.weight = (int64_t)values[WEIGHT];
    block.sample.event = (int64_t)values[EVENT];
    vector_push(&process->blocks, block);
}

static void read_lives(struct profile *profile, struct process_memory *process,
                       struct id_map *block_of_id) {
    vector_for_each (reading, &process->stream->readings) {
        int64_t time_ns = stream_profile_time_ns(process->stream, reading->time_ns);
        uint32_t index;
        if (reading->kind == READING_HELD) {
            id_map_set(block_of_id, reading->values[0], process->blocks.count);
            add_block(profile, process, reading->values);
        } else if (reading->kind == READING_FREED &&
                   id_map_get(block_of_id, reading->values[0], &index)) {
            process->blocks.items[index].freed_ns = time_ns;
        } else if (reading->kind == READING_TOUCHED &&
                   id_map_get(block_of_id, reading->values[0], &index)) {
            vector_push(&process->blocks.items[index].touches,
                        (struct touch){time_ns, (double)reading->values[1]});
        }
    }
}

static void add_allocated(struct profile *profile, const struct process_memory *process,
                          const struct id_map *block_of_id) {
    vector_for_each (record, &process->allocations) {
        struct sample sample = record->sample;
        uint32_t index;
        if (record->allocator == ALLOCATOR_REFUSED) {
            sample.traits |= TRAIT_REFUSED;
            sample.metric = profile_intern_metric(profile, METRIC_UNTOUCHED, true);
            sample.weight = 0;
            sample.is_remainder = true;
            profile_add_sample(profile, &sample);
        } else if (!is_pool(profile, &sample, record->allocator)) {
            // A block that is never written down was gone before it was old enough.
            sample.traits |= id_map_get(block_of_id, record->block, &index)
                                 ? process->blocks.items[index].sample.traits
                                 : TRAIT_SHORT_LIVED;
            add_bytes(profile, sample, METRIC_ALLOCATED, (double)sample.weight);
        }
    }
}

static int compare_births(const void *left, const void *right) {
    const struct held_block *a = left, *b = right;
    return COMPARE(a->sample.time_ns, b->sample.time_ns);
}

void blocks_replay(struct profile *profile, struct process_memory *process) {
    if (!process->stream->threads.count)
        return;
    SCOPED(id_map_deinit) struct id_map block_of_id = {0};
    read_lives(profile, process, &block_of_id);
    int64_t end_ns = curve_work_end_ns(process);
    int64_t short_life_ns = (process->end_ns - process->start_ns) / SHORT_LIVES_PER_PROCESS;
    vector_for_each (block, &process->blocks)
        if (block->freed_ns <= end_ns && block->freed_ns - block->sample.time_ns < short_life_ns)
            block->sample.traits |= TRAIT_SHORT_LIVED;
    add_allocated(profile, process, &block_of_id);
    vector_sort(&process->blocks, compare_births);
    vector_for_each (block, &process->blocks)
        if (block->sample.time_ns <= end_ns && block->freed_ns > end_ns &&
            !is_pool(profile, &block->sample, block->allocator))
            add_bytes(profile, block->sample, METRIC_LEAKED, (double)block->sample.weight);
}
