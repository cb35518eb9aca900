// admit() runs with the handler's rules: no lock, no allocation, no exit.
#include "agent/memory/allocations.h"

#include "agent/core/sample.h"
#include "agent/memory/snapshots.h"
#include "agent/state/gate.h"
#include "agent/state/lock.h"
#include "agent/threads/slots.h"
#include "stream/definitions.h"
#include "stream/properties.h"

enum {
    SHORTEST_STRATUM_BYTES = 64 * 1024,
    MOST_DOUBLINGS = 24,
    // Gaps double while a thread's samples of one class come faster than this, or take more than
    // this part of its time, and halve while they come at under a quarter of that rate.
    WINDOW_SAMPLES = 32,
    SHORTEST_WINDOW_NS = WINDOW_SAMPLES * 500 * NS_PER_US,
    TIME_PER_COST = 40,
    HIGHEST_COST_NS = 200 * NS_PER_US, // a longer sample has waited for a CPU
    // But no gap is a large part of all that was requested, which would make a short run coarse.
    FEWEST_GAPS_IN_TOTAL = 600,
    // They also double for every so many blocks in use, so that the table never fills.
    BLOCKS_PER_DOUBLING = 4096,
    // A stack's later samples are added up, and written each time they are this part of all.
    WRITES_AT_FULL_RATE = 128,
    SMALLEST_REFUSAL_BYTES = 4096,
    MOST_REFUSALS = 16,
};

__thread struct allocation_sampler allocation_sampler;

// One stack of one thread, in one region. Another that hashes alike takes its place.
struct allocation_site {
    atomic_bool is_busy;
    uint64_t hash;
    uint64_t sample_count;
    uint64_t carried_count, carried_bytes;
};

// The kernel wipes it in a forked child.
static struct allocation_state {
    _Atomic uint32_t refusal_count;
    bool has_noted_gap, has_noted_end;
    struct allocation_site sites[1 << 13];
} * state;

static bool (*work_has_ended)(void);
static const char *gap_message;

static void *map_wiped(size_t size) {
    void *pages = map_unlocked_pages(size);
    if (pages)
        raw_syscall(SYS_madvise, pages, size, MADV_WIPEONFORK);
    return pages;
}

bool allocations_init(bool (*has_ended_work)(void)) {
    work_has_ended = has_ended_work;
    state = map_wiped(sizeof *state);
    block_table = state && snapshots_init() ? map_wiped(sizeof *block_table) : NULL;
    return block_table != NULL;
}

static void write_gap_note(void) {
    if (!gap_message || state->has_noted_gap || !agent.process->stream.header)
        return;
    state->has_noted_gap = true;
    stream_add_property(&agent.process->stream, PROPERTY_NOTE_PREFIX "allocations-missed",
                        gap_message);
}

void allocations_note_gap(const char *message) {
    gap_message = message;
    write_gap_note();
}

static void unlock_table(const signal_bits *mask) {
    lock_release(&block_table->lock, *mask);
}
#define LOCK_TABLE_TO_END_OF_SCOPE                                                                 \
    __attribute__((cleanup(unlock_table))) signal_bits program_mask =                              \
        lock_take(&block_table->lock, 1)

static uint64_t draw_below(uint64_t limit, int64_t now_ns) {
    // The time sets forked children apart.
    allocation_sampler.random = hash_combine(allocation_sampler.random, now_ns);
    return allocation_sampler.random % limit;
}

static uint64_t mean_gap_bytes(bool is_large) {
    uint32_t for_room = block_table->live_counts[is_large] / BLOCKS_PER_DOUBLING;
    return (uint64_t)SHORTEST_STRATUM_BYTES
           << MAX(allocation_sampler.paces[is_large].doublings, for_room);
}

static void keep_pace(struct allocation_pace *pace, int64_t start_ns, uint64_t weight_bytes) {
    pace->total_bytes += weight_bytes;
    int64_t now_ns = agent_clock_ns(CLOCK_MONOTONIC), elapsed_ns = now_ns - pace->window_start_ns;
    pace->cost_ns += MIN(now_ns - start_ns, HIGHEST_COST_NS);
    int64_t mean_cost_ns = pace->cost_ns / ++pace->sample_count;
    int64_t shortest_ns = MAX(SHORTEST_WINDOW_NS, TIME_PER_COST * WINDOW_SAMPLES * mean_cost_ns);
    if (pace->sample_count < WINDOW_SAMPLES && elapsed_ns < 4 * shortest_ns)
        return;
    uint64_t doubled_bytes = (uint64_t)SHORTEST_STRATUM_BYTES << (pace->doublings + 1);
    bool doubles =
        elapsed_ns < shortest_ns && doubled_bytes <= pace->total_bytes / FEWEST_GAPS_IN_TOTAL;
    uint32_t doublings = MIN(pace->doublings + doubles, MOST_DOUBLINGS);
    for (; elapsed_ns >= 4 * shortest_ns && doublings; elapsed_ns /= 2)
        doublings--;
    *pace = (struct allocation_pace){doublings, .window_start_ns = now_ns,
                                     .total_bytes = pace->total_bytes};
}

// The bytes that the block stands for; 0 if it is not sampled after all.
static uint64_t draw_weight(size_t size, int64_t now_ns) {
    struct allocation_sampler *sampler = &allocation_sampler;
    uint64_t weight = 0;
    if (size >= LARGE_BLOCK_BYTES) {
        uint64_t gap = mean_gap_bytes(true);
        return draw_below(gap, now_ns) < size ? MAX(gap, size) : 0;
    }
    while (sampler->bytes_left < 0) {
        weight += sampler->stratum_bytes;
        sampler->stratum_bytes = (int64_t)mean_gap_bytes(false);
        int64_t drawn = (int64_t)draw_below(sampler->stratum_bytes, now_ns);
        sampler->bytes_left += sampler->rest_bytes + drawn;
        sampler->rest_bytes = sampler->stratum_bytes - drawn;
    }
    return weight;
}

struct new_block {
    struct sampled_block block;
    bool is_written_alone; // its sample stands for no others
};

static bool admit(struct stream_sample *sample, void *argument) {
    struct new_block *new = argument;
    uint64_t hash =
        hash_combine(agent.process->start_ns + this_thread->entry->id, sample->labels.region);
    for (size_t i = 0; i < sample->frame_count; i++)
        hash = hash_u64(hash + sample->frames[i].place + ((uint64_t)sample->frames[i].owner << 40));
    new->block.site = hash >> 15 | 1; // in seven bytes of a varint
    sample->attributes[ATTRIBUTE_LINK] = new->block.site;
    sample->attributes[ATTRIBUTE_BLOCK] = new->block.id;
    sample->attributes[ATTRIBUTE_BYTES] = new->block.size_bytes;
    sample->attributes[ATTRIBUTE_ALLOCATOR] = new->block.allocator;
    struct allocation_site *site = &state->sites[hash % ARRAY_COUNT(state->sites)];
    if (new->block.allocator == ALLOCATOR_REFUSED || atomic_exchange(&site->is_busy, true))
        return true;
    if (site->hash != hash)
        *site = (struct allocation_site){.is_busy = true, .hash = hash};
    site->carried_bytes += sample->weight;
    bool writes = ++site->carried_count > ++site->sample_count / WRITES_AT_FULL_RATE;
    if (writes) {
        new->is_written_alone = site->carried_count == 1;
        sample->weight = (int64_t)site->carried_bytes;
        site->carried_count = site->carried_bytes = 0;
    }
    site->is_busy = false;
    return writes;
}

static bool is_sampling(const struct thread *thread) {
    return thread && agent_is_sampling() &&
           control_keeps(gate_control, thread->label_flags, thread->labels.event);
}

static bool is_past_deadline(int64_t now_ns) {
    return agent.settings.deadline_ns && (uint64_t)now_ns >= agent.settings.deadline_ns;
}

static void record_stack(struct new_block *new) {
    sample_record(this_thread, NULL,
                  (struct source_reading){.flags = SAMPLED_ALLOCATION << SAMPLE_METRIC_SHIFT,
                                          .weight = (int64_t) new->block.weight_bytes,
                                          .time_ns = new->block.born_ns,
                                          .admit = admit,
                                          .argument = new});
}

static void keep_block(const struct new_block *new) {
    LOCK_TABLE_TO_END_OF_SCOPE;
    struct sampled_block *kept = blocks_add(new->block);
    if (!kept)
        gap_message = "the program held more blocks than auger can follow, so some of its memory "
                      "is shown as [unexplained]: look at `auger top --metric growth` too";
    // It may be what the program is killed for, before any snapshot.
    else if (new->is_written_alone && kept->size_bytes >= LARGE_BLOCK_BYTES)
        block_write(kept);
    write_gap_note();
}

void *allocation_sample(void *address, size_t size, enum allocator allocator) {
    if (!block_table) {
        allocation_sampler.bytes_left = 0;
        return address;
    }
    int64_t now_ns = agent_clock_ns(CLOCK_MONOTONIC);
    uint64_t weight = draw_weight(size, now_ns);
    struct thread *thread = this_thread;
    if (!weight || !is_sampling(thread) || is_past_deadline(now_ns))
        return address;
    struct new_block new = {
        {.address = (uintptr_t)address,
         .size_bytes = size,
         .weight_bytes = address ? weight : 1,
         .id = ++block_table->last_id,
         .born_ns = now_ns,
         .event = thread->label_flags & LABEL_IN_EVENT ? thread->labels.event : INT64_MIN,
         .allocator = address ? allocator : ALLOCATOR_REFUSED}};
    if (address || (size >= SMALLEST_REFUSAL_BYTES && state->refusal_count++ < MOST_REFUSALS))
        record_stack(&new);
    if (address && new.block.site)
        keep_block(&new);
    keep_pace(&allocation_sampler.paces[size >= LARGE_BLOCK_BYTES], now_ns, new.block.weight_bytes);
    return address;
}

// At its end Python frees what the program never did.
static void before_free(uint64_t size_bytes) {
    if (!state->has_noted_end && work_has_ended && work_has_ended()) {
        state->has_noted_end = true;
        snapshots_at_end();
        stream_add_reading(
            &agent.process->stream,
            &(struct stream_reading){READING_WORK_ENDED, 0, agent_clock_ns(CLOCK_MONOTONIC)});
    }
    snapshots_before_free(size_bytes);
}

void allocation_forget_sampled(const void *address, struct sampled_block *forgotten) {
    if (!address || !blocks_seem_to_hold((uintptr_t)address) || !agent_is_sampling())
        return;
    LOCK_TABLE_TO_END_OF_SCOPE;
    struct sampled_block *block = blocks_find((uintptr_t)address);
    if (!block || block->allocator == ALLOCATOR_MMAP)
        return;
    before_free(block->size_bytes);
    if (forgotten)
        *forgotten = *block;
    blocks_remove(block);
}

// It goes on as a new block from now.
static void keep_piece(struct sampled_block whole, uint64_t start, uint64_t end) {
    if (start >= end)
        return;
    struct sampled_block piece = whole;
    piece.id = 0;
    piece.address = start;
    piece.size_bytes = end - start;
    piece.weight_bytes = (uint64_t)((double)whole.weight_bytes / (double)whole.size_bytes *
                                    (double)piece.size_bytes);
    piece.born_ns = whole.is_written ? agent_clock_ns(CLOCK_MONOTONIC) : whole.born_ns;
    blocks_add(piece);
}

void allocations_add_static(uint64_t start, uint64_t size) {
    LOCK_TABLE_TO_END_OF_SCOPE;
    blocks_add((struct sampled_block){.address = start,
                                      .size_bytes = size,
                                      .weight_bytes = size,
                                      .born_ns = agent.process->start_ns,
                                      .event = INT64_MIN,
                                      .allocator = ALLOCATOR_STATIC});
}

void allocation_restore(const struct sampled_block *forgotten) {
    if (!forgotten->address)
        return;
    LOCK_TABLE_TO_END_OF_SCOPE;
    keep_piece(*forgotten, forgotten->address, forgotten->address + forgotten->size_bytes);
}

static void cut_mapping(struct sampled_block *block, uint64_t start, uint64_t end) {
    struct sampled_block whole = *block;
    blocks_remove(block);
    keep_piece(whole, whole.address, start);
    keep_piece(whole, end, whole.address + whole.size_bytes);
}

void allocation_forget_pages(uint64_t start, uint64_t size) {
    struct block_table *table = block_table;
    if (!table || !table->mapping_count || !agent_is_sampling())
        return;
    LOCK_TABLE_TO_END_OF_SCOPE;
    before_free(size);
    uint64_t end = start + align_up(size, page_bytes());
    struct sampled_block *first = blocks_find(start);
    if (first && first->allocator == ALLOCATOR_MMAP && first->size_bytes >= size) {
        cut_mapping(first, start, end);
        return;
    }
    for (uint32_t i = table->mapping_count; i-- > 0;) {
        struct sampled_block *block = &table->blocks[table->mappings[i]];
        if (block->address < end && start < block->address + block->size_bytes)
            cut_mapping(block, start, end);
    }
}

struct sampled_block allocation_forget_mapping(uint64_t start, uint64_t size) {
    struct sampled_block forgotten = {0};
    if (!blocks_may_hold((void *)start) || !agent_is_sampling())
        return forgotten;
    LOCK_TABLE_TO_END_OF_SCOPE;
    struct sampled_block *block = blocks_find(start);
    if (block && block->allocator == ALLOCATOR_MMAP &&
        block->size_bytes <= align_up(size, page_bytes())) {
        before_free(size);
        forgotten = *block;
        blocks_remove(block);
    }
    return forgotten;
}

void allocations_at_end(void) {
    if (!block_table || !agent_owns_process())
        return;
    LOCK_TABLE_TO_END_OF_SCOPE;
    snapshots_at_end();
    write_gap_note();
}
