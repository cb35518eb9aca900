// Reads the samples, on several cores. Their stacks go into raw trees, and each block keeps the
// rest of its samples until the trees have names.
#include "ingest/steps.h"

#include "base/parallel.h"
#include "base/progress.h"
#include "base/safe/varint.h"
#include "ingest/samples/waits.h"

#include <stdatomic.h>

// Each part's tree repeats the others', so more parts would cost more than they gain.
enum { MAX_PARTS = 8, SMALLEST_PART_BYTES = 256 * 1024 };

struct decoder {
    struct ingest *ingest;
    atomic_size_t done_count;
};

struct block_reader {
    const struct ingest *ingest;
    const struct ingested_stream *stream;
    struct raw_tree *tree;
    struct sample_reader samples;
    // Of the last sample, which shares most of its stack with the next: its root, then a node for
    // each frame.
    VECTOR(uint32_t) path;
    VECTOR(uint8_t) records;
};

static void block_reader_deinit(struct block_reader *reader) {
    sample_reader_deinit(&reader->samples);
    vector_deinit(&reader->path);
    vector_deinit(&reader->records);
}

static inline struct raw_frame python_raw_frame(const struct ingested_stream *stream,
                                                const struct stack_frame *frame) {
    struct raw_frame raw = {.line = frame->place, .kind = RAW_PYTHON};
    uint64_t instruction = (frame->place >> PYTHON_LINE_BITS) - 1;
    uint32_t bytecode;
    if (instruction < MAX_RAW_INSTRUCTIONS &&
        id_map_get(&stream->bytecode_of_code, frame->owner, &bytecode)) {
        raw.instruction = instruction;
        raw.bytecode_plus_one = bytecode + 1;
    }
    return raw;
}

static void identify_generated(const struct ingested_stream *stream, int64_t time_ns,
                               struct raw_frame *raw) {
    // An object is written soon after its first sample. Earlier code at its address was another's.
    enum { LONGEST_DELAY_NS = 100 * 1000 * 1000 };
    const struct known_symbol *symbol =
        known_symbol_at(&stream->generated_symbols, raw->address, time_ns);
    if (symbol && symbol->object && symbol->valid_from_ns - time_ns < LONGEST_DELAY_NS) {
        raw->owner = symbol->object - 1;
    } else {
        raw->kind = RAW_GENERATED;
        raw->symbol = symbol && *symbol->name ? symbol : NULL;
    }
}

// False if the frame's definition is missing: cut off, or written after the stream was opened.
static inline bool step_into(struct block_reader *reader, const struct stack_frame *frame,
                             uint32_t *node) {
    const struct ingested_stream *stream = reader->stream;
    struct raw_frame raw = {.address = frame->place,
                            .caller_guessed = frame->kind == STACK_FRAME_GUESSED};
    if (frame->kind == STACK_FRAME_PYTHON) {
        raw = python_raw_frame(stream, frame);
        if (!id_map_get(&stream->function_of_code, frame->owner, &raw.owner))
            return false;
    } else if (frame->owner == GENERATED_CODE) {
        identify_generated(stream, stream->header.start_ns + reader->samples.sample.time_ns, &raw);
    } else if (!id_map_get(&stream->binary_of_module, frame->owner, &raw.owner)) {
        return false;
    }
    *node = raw_tree_child(reader->tree, *node, raw);
    return true;
}

static uint32_t add_marker(struct raw_tree *tree, uint32_t parent, const char *marker) {
    return raw_tree_child(tree, parent, (struct raw_frame){.marker = marker, .kind = RAW_MARKER});
}

// A collection begins after the last Python frame. 0 if there is none.
static size_t collection_depth(const struct stream_sample *sample) {
    size_t depth = sample->flags & SAMPLE_COLLECTING ? sample->frame_count : 0;
    while (depth > 0 && sample->frames[depth - 1].kind != STACK_FRAME_PYTHON)
        depth--;
    return depth;
}

static bool follow_path(struct block_reader *reader, size_t depth, uint32_t *node) {
    const struct stream_sample *sample = &reader->samples.sample;
    uint32_t root = RAW_ROOT;
    if (sample->flags & SAMPLE_INCOMPLETE)
        root = add_marker(reader->tree, RAW_ROOT, MARKER_INCOMPLETE);
    size_t kept = 0;
    if (reader->path.count && reader->path.items[0] == root)
        kept = MIN(MIN(reader->samples.kept_frame_count, depth), reader->path.count - 1);
    uint32_t *path = vector_reserve(&reader->path, depth + 1);
    path[0] = root;
    *node = path[kept];
    for (; kept < depth && step_into(reader, &sample->frames[kept], node); kept++)
        path[kept + 1] = *node;
    reader->path.count = kept + 1;
    return kept == depth;
}

// Each size is a frame of its own, so all but powers of two keep two digits.
static struct raw_frame raw_transfer(string_id file, uint64_t bytes) {
    uint64_t unit = 1;
    bytes = MIN(bytes, INT32_MAX);
    while ((bytes & (bytes - 1)) && bytes / unit >= 100)
        unit *= 10;
    return (struct raw_frame){
        .address = (bytes + unit / 2) / unit * unit, .owner = file, .kind = RAW_TRANSFER};
}

static bool add_stack(struct block_reader *reader, uint32_t *node) {
    const struct stream_sample *sample = &reader->samples.sample;
    size_t flagged_depth = collection_depth(sample);
    if (!follow_path(reader, flagged_depth ? flagged_depth : sample->frame_count, node))
        return false;
    if (flagged_depth) {
        struct raw_frame flag = {.owner = reader->stream - reader->ingest->streams.items,
                                 .kind = RAW_COLLECTION_FLAG};
        *node = raw_tree_child(reader->tree, *node, flag);
        for (size_t i = flagged_depth; i < sample->frame_count; i++)
            if (!step_into(reader, &sample->frames[i], node))
                return false;
    }
    if (sample->flags & SAMPLE_IN_KERNEL)
        *node = add_marker(reader->tree, *node, MARKER_KERNEL);
    uint64_t bytes = sample->attributes[ATTRIBUTE_BYTES], key = sample->attributes[ATTRIBUTE_FILE];
    if (UNLIKELY(bytes || key) && sample_metric_of(sample) == SAMPLED_TIME) {
        string_id file = 0;
        id_map_get(&reader->stream->file_of_key, key, &file);
        *node = raw_tree_child(reader->tree, *node, raw_transfer(file, bytes));
    }
    return true;
}

static void keep_sample(struct block_reader *reader, uint32_t node, struct sampled_time *sampled) {
    const struct stream_sample *sample = &reader->samples.sample;
    struct byte_span fixed = reader->samples.fixed_part;
    size_t count = reader->records.count;
    uint8_t *records = vector_reserve(&reader->records, count + fixed.size + VARINT_MAX_BYTES);
    reader->records.count =
        put_varint(mempcpy(records + count, fixed.bytes, fixed.size), node) - records;
    if (is_wait(sample) || sample_metric_of(sample) != SAMPLED_TIME)
        return;
    reader->tree->nodes.items[node].sample_count++;
    amount_add(&sampled->by_class[weight_class_of(sample)],
               sample_amount(&(struct sample){.weight = sample->weight}));
    sampled->largest_weight_ns = MAX(sampled->largest_weight_ns, sample->weight);
}

static void read_block(struct block_reader *reader, struct cursor contents,
                       struct sample_block *block) {
    sample_reader_begin(&reader->samples, contents);
    reader->records.count = 0;
    block->thread = stream_thread(reader->stream, reader->samples.thread);
    bool is_defined = block->thread != NULL;
    for (uint32_t node; is_defined && sample_reader_next(&reader->samples);) {
        is_defined = add_stack(reader, &node);
        if (is_defined)
            keep_sample(reader, node, &block->sampled);
    }
    block->is_damaged = !is_defined || reader->samples.is_damaged;
    block->records_size = reader->records.count;
    if (block->records_size)
        block->records = memcpy(reallocate_array(NULL, block->records_size, 1),
                                reader->records.items, block->records_size);
}

static void read_part(size_t index, void *context) {
    struct decoder *decoder = context;
    const struct ingest *ingest = decoder->ingest;
    struct stream_part *part = &ingest->parts.items[index];
    // On the stack, so that no two cores write to one cache line.
    struct raw_tree tree;
    raw_tree_init(&tree);
    SCOPED(block_reader_deinit) struct block_reader reader = {.ingest = ingest, .tree = &tree};
    SCOPED_STREAM_READER file = {.fd = -1};
    bool is_open = false;
    for (size_t i = part->first_block; i < part->end_block; i++) {
        struct sample_block *block = &ingest->blocks.items[i];
        if (reader.stream != block->stream) {
            stream_reader_deinit(&file);
            reader.stream = block->stream;
            is_open = stream_reader_open(&file, block->stream->path) == STREAM_OPENED;
        }
        struct stream_entry entry;
        file.position = block->place.position;
        if (is_open && stream_reader_next(&file, &entry) && entry.kind == ENTRY_SAMPLES)
            read_block(&reader, entry.contents, block);
        progress_step("reading samples", ++decoder->done_count, ingest->blocks.count);
    }
    id_table_deinit(&tree.index);
    part->tree = tree;
}

static void divide_into_parts(struct ingest *ingest) {
    uint64_t total_bytes = 0, done_bytes = 0;
    vector_for_each (stream, &ingest->streams) {
        vector_for_each (place, &stream->block_places) {
            vector_push(&ingest->blocks, (struct sample_block){.stream = stream, .place = *place});
            total_bytes += place->size_bytes;
        }
    }
    size_t cpu_count = usable_cpu_count();
    size_t part_count = MIN(MIN(cpu_count, MAX_PARTS), 1 + total_bytes / SMALLEST_PART_BYTES);
    for (size_t i = 0; i < ingest->blocks.count; i++) {
        if (done_bytes * part_count >= total_bytes * ingest->parts.count)
            vector_push(&ingest->parts, (struct stream_part){.first_block = i});
        vector_last(&ingest->parts)->end_block = i + 1;
        done_bytes += ingest->blocks.items[i].place.size_bytes;
    }
}

static void add_up_block(const struct ingest *ingest, const struct sample_block *block) {
    bool may_be_growing =
        block->stream->has_writer || (ingest->run.path && !ingest->run.header.end_ns);
    block->stream->is_damaged |= block->is_damaged && !may_be_growing;
    if (!block->thread)
        return;
    struct sampled_time *sum = &block->thread->sampled;
    for (int kind = 0; kind < WEIGHT_CLASS_COUNT; kind++)
        amount_add(&sum->by_class[kind], block->sampled.by_class[kind]);
    sum->largest_weight_ns = MAX(sum->largest_weight_ns, block->sampled.largest_weight_ns);
}

static void list_addresses(struct ingest *ingest, const struct raw_tree *tree) {
    vector_for_each (node, &tree->nodes) {
        if (node->frame.kind != RAW_NATIVE)
            continue;
        struct binary *binary = &ingest->binaries.items[node->frame.owner];
        uint32_t ignored;
        if (id_map_get(&binary->index_of_address, node->frame.address, &ignored))
            continue;
        id_map_set(&binary->index_of_address, node->frame.address, 0);
        vector_push(&binary->addresses, node->frame.address);
    }
}

void ingest_decode(struct ingest *ingest) {
    divide_into_parts(ingest);
    parallel_for(ingest->parts.count, read_part, &(struct decoder){.ingest = ingest});
    vector_for_each (block, &ingest->blocks)
        add_up_block(ingest, block);
    vector_for_each (part, &ingest->parts)
        list_addresses(ingest, &part->tree);
}
