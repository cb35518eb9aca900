// The second reading of the samples: each stack becomes a node of the profile's tree.
#include "ingest/ingest.h"

#include "ingest/counters.h"
#include "ingest/labels.h"
#include "ingest/racket_stacks.h"
#include "ingest/roles.h"
#include "ingest/waits.h"
#include "profile/samples.h"

#include <math.h>

// What the stack amounts to down to one of its raw frames, which may be several in the profile.
struct level {
    node_id node;
    bool is_in_collection;
};

// Consecutive samples share most of their stack, so the levels of the last one are kept.
struct stack_builder {
    struct ingest *ingest;
    struct profile *profile;
    const struct ingested_stream *stream;
    VECTOR(struct level) levels; // the root's, then one for each frame
    struct id_map frame_of_python_line;
    struct id_map frame_of_symbol;
    int64_t sample_time_ns; // on the monotonic clock
    bool trusts_collection_flag;
    struct racket_stacks racket;
};

static node_id add_marker(struct profile *profile, node_id parent, const char *marker) {
    return profile_intern_node(profile, parent, profile_intern_marker(profile, marker));
}

static frame_id with_guessed_caller(struct profile *profile, frame_id id) {
    struct frame frame = profile->frames.items[id];
    frame.caller_guessed = true;
    return profile_intern_frame(profile, frame);
}

static frame_id python_frame(struct stack_builder *builder, const struct stack_frame *raw) {
    uint64_t key = key_of_pair(raw->owner, (uint32_t)raw->place);
    frame_id id;
    if (id_map_get(&builder->frame_of_python_line, key, &id))
        return id;
    struct frame frame = {.line = (uint32_t)raw->place};
    id_map_get(&builder->stream->function_of_code, raw->owner, &frame.function);
    // A module's code begins with an instruction on line 0.
    frame.line = frame.line ? frame.line : builder->profile->functions.items[frame.function].line;
    id = profile_intern_frame(builder->profile, frame);
    id_map_set(&builder->frame_of_python_line, key, id);
    return id;
}

static frame_id generated_frame(struct stack_builder *builder, const struct stack_frame *raw) {
    struct profile *profile = builder->profile;
    const symbol_list *symbols = &builder->stream->generated_symbols;
    const struct known_symbol *symbol =
        known_symbol_at(symbols, raw->place, builder->sample_time_ns);
    if (!symbol)
        return profile_intern_marker(profile, MARKER_GENERATED);
    frame_id id;
    if (!id_map_get(&builder->frame_of_symbol, symbol - symbols->items, &id)) {
        id = profile_intern_frame(
            profile, (struct frame){.function = intern_jit_function(profile, symbol->name)});
        id_map_set(&builder->frame_of_symbol, symbol - symbols->items, id);
    }
    return id;
}

static const struct binary *binary_of(const struct stack_builder *builder,
                                      const struct stack_frame *raw) {
    uint32_t index;
    if (raw->kind == STACK_FRAME_PYTHON ||
        !id_map_get(&builder->stream->binary_of_module, raw->owner, &index))
        return NULL;
    return &builder->ingest->binaries.items[index];
}

static struct function *function_of(const struct profile *profile, frame_id frame) {
    return &profile->functions.items[profile->frames.items[frame].function];
}

static struct level add_native(struct profile *profile, struct level level,
                               const struct binary *binary, const struct stack_frame *raw) {
    uint32_t index;
    if ((binary->flags & MODULE_IS_AGENT) ||
        !id_map_get(&binary->index_of_address, raw->place, &index))
        return level;
    const uint32_t *first = &binary->first_frame.items[index];
    for (uint32_t i = first[0]; i < first[1]; i++) {
        frame_id frame = binary->frames.items[i];
        if (binary->names_its_collector && !level.is_in_collection &&
            is_collector_function(profile_string(profile, function_of(profile, frame)->name)))
            level = (struct level){add_marker(profile, level.node, MARKER_COLLECTION), true};
        if (i == first[0] && raw->kind == STACK_FRAME_GUESSED)
            frame = with_guessed_caller(profile, frame);
        level.node = profile_intern_node(profile, level.node, frame);
    }
    return level;
}

static struct level add_frame(struct stack_builder *builder, struct level level,
                              const struct stack_frame *raw) {
    const struct binary *binary = binary_of(builder, raw);
    if (binary)
        return add_native(builder->profile, level, binary, raw);
    if (raw->kind == STACK_FRAME_PYTHON && builder->ingest->omits_python)
        return level;
    frame_id frame = raw->kind == STACK_FRAME_PYTHON ? python_frame(builder, raw)
                                                     : generated_frame(builder, raw);
    if (raw->kind == STACK_FRAME_GUESSED)
        frame = with_guessed_caller(builder->profile, frame);
    level.node = profile_intern_node(builder->profile, level.node, frame);
    return level;
}

// Without debug files these have no names, and are known by their place: what comes before libc
// calls main, or libc's own first frames.
static void mark_unnamed_startup(struct stack_builder *builder,
                                 const struct stream_sample *sample) {
    enum { STARTUP_DEPTH = 3 };
    for (size_t i = 0; i < STARTUP_DEPTH && i + 2 < builder->levels.count; i++) {
        const struct binary *binary = binary_of(builder, &sample->frames[i == 0 ? 1 : i]);
        if (!binary || !is_system_runtime(binary->identity.path))
            return;
        node_id node = builder->levels.items[i + 1].node;
        struct function *function =
            function_of(builder->profile, builder->profile->nodes.items[node].frame);
        function->flags |= function->flags & FUNCTION_UNNAMED ? FUNCTION_STARTUP : 0;
    }
}

// In a stripped interpreter only a flag tells of a collection: it begins after the last Python
// frame.
static size_t flagged_collection_depth(const struct stack_builder *builder,
                                       const struct stream_sample *sample) {
    if (!builder->trusts_collection_flag || !(sample->flags & SAMPLE_COLLECTING))
        return SIZE_MAX;
    for (size_t depth = sample->frame_count; depth > 0; depth--)
        if (sample->frames[depth - 1].kind == STACK_FRAME_PYTHON)
            return depth;
    return SIZE_MAX;
}

static node_id build_stack(struct stack_builder *builder, const struct sample_reader *samples) {
    struct profile *profile = builder->profile;
    const struct stream_sample *sample = &samples->sample;
    builder->sample_time_ns = builder->stream->header.start_ns + sample->time_ns;
    bool is_complete = !(sample->flags & SAMPLE_INCOMPLETE);
    node_id root = is_complete ? ROOT_NODE : add_marker(profile, ROOT_NODE, MARKER_INCOMPLETE);
    size_t collection_depth = flagged_collection_depth(builder, sample);
    size_t plain_depth = MIN(collection_depth, sample->frame_count);
    size_t kept = MIN(MIN(samples->kept_frame_count, plain_depth), builder->levels.count - 1);
    if (builder->levels.items[0].node != root)
        kept = 0;
    builder->levels.items[0].node = root;
    builder->levels.count = kept + 1;
    for (size_t i = kept; i < plain_depth; i++)
        vector_push(&builder->levels,
                    add_frame(builder, *vector_last(&builder->levels), &sample->frames[i]));
    if (kept < 3 && is_complete)
        mark_unnamed_startup(builder, sample);

    struct level level = *vector_last(&builder->levels);
    if (collection_depth != SIZE_MAX)
        level = (struct level){add_marker(profile, level.node, MARKER_COLLECTION), true};
    for (size_t i = plain_depth; i < sample->frame_count; i++)
        level = add_frame(builder, level, &sample->frames[i]);
    if (sample->flags & SAMPLE_IN_KERNEL)
        return add_marker(profile, level.node, MARKER_KERNEL);
    return level.node != ROOT_NODE ? level.node : add_marker(profile, ROOT_NODE, MARKER_INCOMPLETE);
}

static void add_sample(struct stack_builder *builder, const struct ingested_thread *thread,
                       const struct sample_reader *samples) {
    const struct stream_sample *raw = &samples->sample;
    uint32_t counter = counter_of(raw);
    double scale = is_wait(raw) || counter ? 1 : thread->scales[weight_class_of(raw)];
    struct sample sample = {.time_ns = builder->stream->offset_ns + raw->time_ns,
                            .weight = llround((double)raw->weight_ns * scale),
                            .event = NO_EVENT,
                            .track = thread->track,
                            .metric = builder->ingest->cpu_metric};
    if (counter)
        sample.metric = builder->ingest->first_counter_metric + counter - 1;
    if (sample.weight <= 0 || counter > builder->ingest->counter_count) {
        builder->levels.count = MIN(builder->levels.count, samples->kept_frame_count + 1);
        return;
    }
    if (raw->flags & SAMPLE_BORROWS_STACK)
        builder->levels.count = 1;
    else
        sample.node = build_stack(builder, samples);
    if (builder->racket.steps.count && thread->entry.tid == builder->stream->header.pid)
        sample.node = racket_stacks_graft(&builder->racket,
                                          (int64_t)builder->stream->header.start_ns + raw->time_ns,
                                          sample.node);
    ingest_label_sample(builder->stream, raw, &sample);
    if (counter || ingest_finish_sample(builder->ingest, builder->stream, raw, &sample))
        profile_add_sample(builder->profile, &sample);
}

// A name in the stack is surer than the flag, which stays set while a finalizer lets others run.
static bool has_named_collector(const struct ingest *ingest, const struct ingested_stream *stream) {
    const struct id_map *modules = &stream->binary_of_module;
    for (uint32_t id = 1, found = 0, index; id < MAX_MODULES && found < modules->count; id++) {
        if (!id_map_get(modules, id, &index))
            continue;
        if (ingest->binaries.items[index].names_its_collector)
            return true;
        found++;
    }
    return false;
}

static void stack_builder_deinit(struct stack_builder *builder) {
    vector_deinit(&builder->levels);
    id_map_deinit(&builder->frame_of_python_line);
    id_map_deinit(&builder->frame_of_symbol);
    racket_stacks_deinit(&builder->racket);
}

void ingest_add_samples(struct ingest *ingest, struct ingested_stream *stream) {
    SCOPED_STREAM_READER reader;
    SCOPED(sample_reader_deinit) struct sample_reader samples = {0};
    SCOPED(stack_builder_deinit)
    struct stack_builder builder = {.ingest = ingest,
                                    .profile = ingest->profile,
                                    .stream = stream,
                                    .trusts_collection_flag = !has_named_collector(ingest, stream)};
    vector_push(&builder.levels, (struct level){ROOT_NODE});
    racket_stacks_read(&builder.racket, ingest->profile, stream->path, stream->header.pid);
    if (!stream_reopen(stream, &reader))
        return;
    for (struct stream_entry entry; stream_reader_next(&reader, &entry);) {
        uint32_t count;
        if (entry.kind != ENTRY_SAMPLES ||
            !id_map_get(&stream->sample_count_of_block, reader.position, &count))
            continue;
        sample_reader_begin(&samples, entry.contents);
        const struct ingested_thread *thread = stream_thread(stream, samples.thread);
        for (; thread && count > 0 && sample_reader_next(&samples); count--)
            add_sample(&builder, thread, &samples);
    }
}
