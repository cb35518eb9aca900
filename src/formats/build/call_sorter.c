// A merge sort, whose sorted runs are packed.
#include "formats/build/call_sorter.h"

enum { CALLS_PER_RUN = 64 * ITEMS_PER_BLOCK };

void call_sorter_deinit(struct call_sorter *sorter) {
    vector_deinit(&sorter->latest);
    vector_for_each (run, &sorter->runs)
        series_deinit(&sorter->store, run);
    vector_deinit(&sorter->runs);
    block_store_deinit(&sorter->store);
}

static inline int compare_times(const void *left, const void *right) {
    const struct timed_call *a = left, *b = right;
    if (a->track != b->track)
        return COMPARE(a->track, b->track);
    return a->start_ns != b->start_ns ? COMPARE(a->start_ns, b->start_ns)
                                      : COMPARE(b->end_ns, a->end_ns);
}

static int compare_orders(const void *a, const void *b) {
    return COMPARE(((const struct timed_call *)a)->order, ((const struct timed_call *)b)->order);
}

static void close_run(struct call_sorter *sorter) {
    timed_call_list *calls = &sorter->latest;
    size_t sorted_count = 1;
    while (sorted_count < calls->count &&
           compare_times(&calls->items[sorted_count - 1], &calls->items[sorted_count]) <= 0)
        sorted_count++;
    if (sorted_count < calls->count)
        vector_sort(calls, compare_times);
    if (!sorter->runs.count)
        block_store_spill_to_tmpdir(&sorter->store);
    vector_push(&sorter->runs, (struct series){0});
    series_pack_items(&sorter->store, vector_last(&sorter->runs), calls->items, calls->count,
                      sizeof *calls->items);
    calls->count = 0;
}

void call_sorter_add(struct call_sorter *sorter, struct timed_call call) {
    if (sorter->latest.count == CALLS_PER_RUN)
        close_run(sorter);
    vector_push(&sorter->latest, call);
    sorter->count++;
}

struct run_reader {
    const struct series *run;
    size_t next_block, at, count;
    struct timed_call *calls; // of one block
};

// Those that have calls left come first, as a heap with the earliest call on top.
struct run_readers {
    VECTOR(struct run_reader) all;
    size_t heap_count;
};

static void run_readers_deinit(struct run_readers *readers) {
    vector_for_each (reader, &readers->all)
        free(reader->calls);
    vector_deinit(&readers->all);
}

static struct error *read_next_block(const struct block_store *store, struct run_reader *reader) {
    reader->at = reader->count = 0;
    if (reader->next_block == reader->run->blocks.count)
        return NULL;
    return series_unpack_items(store, &reader->run->blocks.items[reader->next_block++],
                               sizeof *reader->calls, reader->calls, &reader->count);
}

static int compare_readers(const void *left, const void *right) {
    const struct run_reader *a = left, *b = right;
    return compare_times(&a->calls[a->at], &b->calls[b->at]);
}

static void swap_readers(struct run_reader *a, struct run_reader *b) {
    struct run_reader was_a = *a;
    *a = *b;
    *b = was_a;
}

static struct error *advance(const struct block_store *store, struct run_readers *readers) {
    struct run_reader *heap = readers->all.items;
    if (++heap->at == heap->count)
        TRY(read_next_block(store, heap));
    if (!heap->count)
        swap_readers(heap, &heap[--readers->heap_count]);
    for (size_t at = 0, child; (child = 2 * at + 1) < readers->heap_count; at = child) {
        if (child + 1 < readers->heap_count && compare_readers(&heap[child + 1], &heap[child]) < 0)
            child++;
        if (compare_readers(&heap[at], &heap[child]) <= 0)
            break;
        swap_readers(&heap[at], &heap[child]);
    }
    return NULL;
}

struct error *call_sorter_visit(struct call_sorter *sorter, timed_call_visitor *visit,
                                void *context) {
    if (sorter->latest.count)
        close_run(sorter);
    vector_deinit(&sorter->latest);
    SCOPED(run_readers_deinit) struct run_readers readers = {.heap_count = sorter->runs.count};
    vector_for_each (run, &sorter->runs) {
        vector_push(&readers.all, (struct run_reader){
                                      run, .calls = NEW_ARRAY(struct timed_call, ITEMS_PER_BLOCK)});
        TRY(read_next_block(&sorter->store, vector_last(&readers.all)));
    }
    vector_sort(&readers.all, compare_readers);
    SCOPED_LIST(timed_call_list) tied = {0};
    for (const struct run_reader *top = readers.all.items; readers.heap_count;) {
        tied.count = 0;
        do {
            struct timed_call call = top->calls[top->at];
            call.order = sorter->ignores_sign_of_order ? abs(call.order) : call.order;
            vector_push(&tied, call);
            TRY(advance(&sorter->store, &readers));
        } while (readers.heap_count && compare_times(&top->calls[top->at], tied.items) == 0);
        if (tied.count > 1)
            vector_sort(&tied, compare_orders);
        vector_for_each (call, &tied)
            visit(call, context);
    }
    return NULL;
}
