// block_write() runs in the signal handler: no lock, no allocation, no exit.
#include "agent/memory/blocks.h"

#include "stream/definitions.h"

struct block_table *block_table;

bool blocks_seem_to_hold(uint64_t address) {
    enum { MOST_STEPS = 256 };
    struct block_table *table = block_table;
    uint32_t version = table->version;
    uint32_t index = __atomic_load_n(bucket_of(table, address), __ATOMIC_RELAXED);
    for (int step = 0; index && step < MOST_STEPS; step++) {
        if (__atomic_load_n(&table->blocks[index].address, __ATOMIC_RELAXED) == address)
            return true;
        index = __atomic_load_n(&table->blocks[index].next, __ATOMIC_RELAXED);
    }
    atomic_thread_fence(memory_order_acquire);
    return index || version % 2 || table->version != version;
}

// Without the fence a reader could see a list change before it sees the version odd.
static void begin_change(struct block_table *table) {
    table->version++;
    atomic_thread_fence(memory_order_release);
}

// What points to the block, or the end of its bucket's list.
static uint32_t *link_to(uint64_t address) {
    uint32_t *link = bucket_of(block_table, address);
    while (*link && block_table->blocks[*link].address != address)
        link = &block_table->blocks[*link].next;
    return link;
}

struct sampled_block *blocks_find(uint64_t address) {
    uint32_t index = *link_to(address);
    return index ? &block_table->blocks[index] : NULL;
}

void blocks_remove(struct sampled_block *block) {
    struct block_table *table = block_table;
    if (block->is_written)
        stream_add_reading(&agent.process->stream,
                           &(struct stream_reading){
                               READING_FREED, 1, agent_clock_ns(CLOCK_MONOTONIC), {block->id}});
    if (block->allocator == ALLOCATOR_MMAP) {
        uint32_t moved = table->mappings[--table->mapping_count];
        table->mappings[block->mapping_position] = moved;
        table->blocks[moved].mapping_position = block->mapping_position;
    }
    table->live_counts[block->size_bytes >= LARGE_BLOCK_BYTES]--;
    begin_change(table);
    *link_to(block->address) = block->next;
    *block = (struct sampled_block){.next = table->first_spare};
    table->version++;
    table->first_spare = block - table->blocks;
}

struct sampled_block *blocks_add(struct sampled_block block) {
    struct block_table *table = block_table;
    struct sampled_block *stale = blocks_find(block.address);
    if (stale)
        blocks_remove(stale);
    if (!table->first_spare && table->used_count + 1 == MAX_BLOCKS)
        return NULL;
    uint32_t index = table->first_spare ? table->first_spare : ++table->used_count;
    table->first_spare = table->blocks[index].next;
    if (block.allocator == ALLOCATOR_MMAP)
        table->mappings[block.mapping_position = table->mapping_count++] = index;
    table->live_counts[block.size_bytes >= LARGE_BLOCK_BYTES]++;
    block.id = block.id ? block.id : ++table->last_id;
    block.touched_bytes = NEVER_MEASURED;
    block.is_written = false;
    block.next = *bucket_of(table, block.address);
    begin_change(table);
    table->blocks[index] = block;
    *bucket_of(table, block.address) = index;
    table->version++;
    return &table->blocks[index];
}

void block_write(struct sampled_block *block) {
    if (block->is_written)
        return;
    block->is_written = true;
    stream_add_reading(
        &agent.process->stream,
        &(struct stream_reading){READING_HELD,
                                 7,
                                 agent_clock_ns(CLOCK_MONOTONIC),
                                 {block->id, block->site, block->size_bytes, block->weight_bytes,
                                  block->born_ns, block->allocator, block->event}});
}
