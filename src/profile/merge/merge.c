#include "profile/merge/parts.h"

#include "profile/model/facts.h"

enum { BLOCK_BUDGET_BYTES = 128 << 20 };

struct merger *merger_create(const char *spill_folder) {
    struct merger *merger = NEW(struct merger);
    merger->sum = profile_create();
    if (spill_folder)
        profile_limit_memory(merger->sum, BLOCK_BUDGET_BYTES, spill_folder);
    return merger;
}

void merger_destroy(struct merger *merger) {
    if (!merger)
        return;
    profile_destroy(merger->sum);
    vector_deinit(&merger->parts);
    id_map_deinit(&merger->modules);
    id_map_deinit(&merger->source_files);
    id_map_deinit(&merger->machine_code);
    id_map_deinit(&merger->instruction_lines);
    id_map_deinit(&merger->unknown_totals);
    vector_deinit(&merger->notes);
    id_map_deinit(&merger->note_indexes);
    string_pool_deinit(&merger->note_words);
    free(merger);
}

void merger_drop_samples(struct merger *merger) {
    merger->drops_samples = true;
    merger->sum->data->has_untimed_sums = true;
}

// Gives each of the part's metrics its id in the sum, new ones after the last. Returns the count.
static size_t match_metrics(const struct profile *sum, const struct profile *part, metric_id *ids) {
    size_t count = sum->metrics.count;
    for (metric_id id = 0; id < part->metrics.count; id++)
        if (!profile_find_named_metric(sum, profile_string(part, part->metrics.items[id].name),
                                       &ids[id]))
            ids[id] = count++;
    return count;
}

static uint64_t translate_parts(uint64_t parts, const metric_id *ids) {
    uint64_t translated = 0;
    for (; parts; parts &= parts - 1)
        translated |= UINT64_C(1) << ids[__builtin_ctzll(parts)];
    return translated;
}

struct error *merger_check(const struct merger *merger, struct profile *part, const char *name) {
    const struct profile *sum = merger->sum;
    metric_id ids[MAX_METRICS];
    if (match_metrics(sum, part, ids) > MAX_METRICS)
        return error_create("with %s there would be more than %d metrics: merge fewer kinds of "
                            "profile",
                            name, MAX_METRICS);
    for (metric_id id = 0; id < part->metrics.count; id++) {
        if (ids[id] >= sum->metrics.count)
            continue;
        const struct metric *theirs = &part->metrics.items[id];
        const struct metric *ours = &sum->metrics.items[ids[id]];
        if (!string_equals(profile_string(part, theirs->unit_name),
                           profile_string(sum, ours->unit_name)) ||
            translate_parts(theirs->parts, ids) != ours->parts)
            return error_create("%s measures '%s' in another way than the profiles before it, so "
                                "they cannot be added: look at it alone",
                                name, profile_string(part, theirs->name));
    }
    return profile_verify(part);
}

// From the part's ids to the sum's.
struct translation {
    struct profile *sum;
    struct profile *part;
    string_id *strings; // 0 until first needed
    module_id *modules;
    function_id *functions;
    node_id *nodes;
    region_id *regions;
    metric_id metrics[MAX_METRICS];
    track_id first_track;
};

static void translation_deinit(struct translation *to) {
    free(to->strings);
    free(to->modules);
    free(to->functions);
    free(to->nodes);
    free(to->regions);
}

static string_id translate_string(struct translation *to, string_id id) {
    if (id && !to->strings[id])
        to->strings[id] = profile_intern(to->sum, profile_string(to->part, id));
    return to->strings[id];
}

static void add_metrics(struct merger *merger, struct translation *to) {
    struct profile *sum = to->sum;
    match_metrics(sum, to->part, to->metrics);
    for (metric_id id = 0; id < to->part->metrics.count; id++) {
        struct metric metric = to->part->metrics.items[id];
        metric.name = translate_string(to, metric.name);
        metric.unit_name = translate_string(to, metric.unit_name);
        metric.parts = translate_parts(metric.parts, to->metrics);
        if (to->metrics[id] == sum->metrics.count)
            profile_add_metric(sum, metric);
        sum->metrics.items[to->metrics[id]].sample_counts_known &= metric.sample_counts_known;
        merger->parts_with_metric[to->metrics[id]]++;
    }
    if (!merger->parts.count && to->part->metrics.count)
        sum->default_metric = to->metrics[to->part->default_metric];
}

// Copies of one binary on different hosts differ in their time of installation, and are one module.
static void add_modules(struct merger *merger, struct translation *to) {
    to->modules = NEW_ARRAY(module_id, to->part->modules.count);
    for (module_id id = 1; id < to->part->modules.count; id++) {
        struct module module = to->part->modules.items[id];
        module.path = translate_string(to, module.path);
        module.build_id = translate_string(to, module.build_id);
        uint64_t key = hash_combine(key_of_pair(module.path, module.build_id), module.size_bytes);
        if (!id_map_get(&merger->modules, key, &to->modules[id])) {
            to->modules[id] = profile_intern_module(to->sum, module);
            id_map_set(&merger->modules, key, to->modules[id]);
        }
    }
}

static void add_stacks(struct translation *to) {
    const struct profile *part = to->part;
    to->functions = NEW_ARRAY(function_id, part->functions.count);
    for (function_id id = 1; id < part->functions.count; id++) {
        struct function function = part->functions.items[id];
        function.name = translate_string(to, function.name);
        function.signature = translate_string(to, function.signature);
        function.file = translate_string(to, function.file);
        function.module = to->modules[function.module];
        to->functions[id] = profile_intern_function(to->sum, function);
    }
    SCOPED_FREE frame_id *frames = NEW_ARRAY(frame_id, part->frames.count);
    for (frame_id id = 1; id < part->frames.count; id++) {
        struct frame frame = part->frames.items[id];
        frame.function = to->functions[frame.function];
        frame.file = translate_string(to, frame.file);
        profile_copy_frame_details(to->sum, part, &frame);
        frames[id] = profile_intern_frame(to->sum, frame);
    }
    to->nodes = NEW_ARRAY(node_id, part->nodes.count);
    for (node_id id = 1; id < part->nodes.count; id++) {
        struct node node = part->nodes.items[id];
        to->nodes[id] = profile_intern_node(to->sum, to->nodes[node.parent], frames[node.frame]);
    }
}

static void add_regions_and_sources(struct merger *merger, struct translation *to) {
    to->regions = NEW_ARRAY(region_id, to->part->regions.count);
    for (region_id id = 1; id < to->part->regions.count; id++) {
        struct region region = to->part->regions.items[id];
        region.parent = to->regions[region.parent];
        region.name = translate_string(to, region.name);
        to->regions[id] = profile_intern_region(to->sum, region);
    }
    vector_for_each (source, &to->part->source_files) {
        string_id path = translate_string(to, source->path);
        uint32_t index;
        if (id_map_get(&merger->source_files, path, &index))
            continue;
        id_map_set(&merger->source_files, path, to->sum->source_files.count);
        vector_push(&to->sum->source_files,
                    (struct source_file){path, translate_string(to, source->text)});
    }
}

static void add_machine_code(struct merger *merger, struct translation *to) {
    vector_for_each (original, &to->part->machine_code) {
        struct machine_code code = *original;
        code.module = to->modules[code.module];
        uint64_t key = hash_combine(code.address, code.module);
        uint32_t index;
        if (id_map_get(&merger->machine_code, key, &index))
            continue;
        id_map_set(&merger->machine_code, key, to->sum->machine_code.count);
        code.bytes = translate_string(to, code.bytes);
        vector_push(&to->sum->machine_code, code);
    }
}

static void add_instruction_lines(struct merger *merger, struct translation *to) {
    vector_for_each (original, &to->part->instruction_lines) {
        module_id module = to->modules[original->module];
        uint64_t key = hash_combine(original->address, module);
        uint32_t index;
        if (id_map_get(&merger->instruction_lines, key, &index))
            continue;
        id_map_set(&merger->instruction_lines, key, to->sum->instruction_lines.count);
        vector_push(&to->sum->instruction_lines,
                    (struct instruction_line){module, original->address,
                                              translate_string(to, original->function),
                                              translate_string(to, original->file), original->line,
                                              translate_string(to, original->callee)});
    }
}

static void add_tracks(struct translation *to, int32_t rank) {
    process_id first_process = to->sum->processes.count;
    vector_for_each (original, &to->part->processes) {
        struct process process = *original;
        process.rank = process.rank == NO_RANK ? rank : process.rank;
        process.host = translate_string(to, process.host);
        process.name = translate_string(to, process.name);
        process.command = translate_string(to, process.command);
        profile_add_process(to->sum, process);
    }
    vector_for_each (reading, &to->part->gauge_readings) {
        vector_push(&to->sum->gauge_readings, *reading);
        vector_last(&to->sum->gauge_readings)->process += first_process;
    }
    to->first_track = to->sum->tracks.count;
    vector_for_each (original, &to->part->tracks) {
        struct track track = *original;
        track.process += first_process;
        track.name = translate_string(to, track.name);
        profile_add_track(to->sum, track);
    }
}

static void copy_sum(const struct track_sum *sum, void *translation) {
    struct translation *to = translation;
    data_keep_sum(to->sum->data,
                  &(struct track_sum){to->first_track + sum->track, to->nodes[sum->node],
                                      to->metrics[sum->metric], sum->state, sum->amount});
}

static void copy_sample(const struct sample *original, void *translation) {
    struct translation *to = translation;
    struct sample sample = *original;
    sample.track += to->first_track;
    sample.node = to->nodes[sample.node];
    sample.metric = to->metrics[sample.metric];
    sample.region = to->regions[sample.region];
    profile_add_sample(to->sum, &sample);
}

static struct error *add_samples(const struct merger *merger, struct translation *to) {
    to->sum->data->has_untimed_sums |= to->part->data->has_untimed_sums;
    for (track_id track = 0; track < to->part->tracks.count; track++) {
        TRY(profile_visit_track_sums(to->part, track, copy_sum, to));
        if (!merger->drops_samples)
            TRY(profile_visit_samples(to->part, track, copy_sample, to));
        to->sum->data->tracks.items[to->first_track + track].samples_are_in_sums = true;
        profile_finish_track(to->sum, to->first_track + track);
    }
    return NULL;
}

// Every run numbers its launches from the start, so each part's numbers move past those before.
static struct error *add_spans(struct merger *merger, struct translation *to) {
    const struct span *spans;
    size_t count, first_span = to->sum->data->spans.count;
    TRY(profile_read_spans(to->part, &spans, &count));
    uint64_t correlation_base = merger->last_correlation;
    for (size_t i = 0; i < count; i++) {
        struct span span = spans[i];
        span.track += to->first_track;
        span.node = to->nodes[span.node];
        span.metric = to->metrics[span.metric];
        span.parent += span.parent == NO_SPAN ? 0 : first_span;
        if (span.correlation)
            span.correlation = wrapped_sum(span.correlation, correlation_base);
        merger->last_correlation = MAX(merger->last_correlation, (uint64_t)span.correlation);
        data_keep_span(to->sum->data, &span);
    }
    return NULL;
}

static void add_edges(struct merger *merger, struct translation *to) {
    const struct profile *part = to->part;
    bool has_calls = false;
    vector_for_each (edge, &part->edges)
        profile_add_edge(to->sum,
                         (struct edge){to->functions[edge->caller], to->functions[edge->callee],
                                       to->metrics[edge->metric], edge->calls,
                                       part->has_stacks ? NAN : edge->cost});
    vector_for_each (original, &part->function_costs) {
        struct function_cost cost = *original;
        cost.function = to->functions[cost.function];
        cost.metric = to->metrics[cost.metric];
        if (part->has_stacks)
            cost.self = cost.total = NAN;
        else if (isnan(cost.total))
            id_map_set(&merger->unknown_totals, key_of_pair(cost.function, cost.metric), 0);
        has_calls |= cost.calls != UNKNOWN_COUNT;
        profile_add_function_cost(to->sum, cost);
    }
    merger->calls_are_partial |= !has_calls;
    merger->parts_with_stacks += part->has_stacks;
}

struct error *merger_add(struct merger *merger, struct profile *part, const char *name,
                         int32_t rank) {
    struct profile *sum = merger->sum;
    SCOPED(translation_deinit) struct translation to = {.sum = sum, .part = part};
    to.strings = NEW_ARRAY(string_id, string_pool_count(&part->strings));
    add_metrics(merger, &to);
    add_modules(merger, &to);
    add_stacks(&to);
    add_regions_and_sources(merger, &to);
    add_machine_code(merger, &to);
    add_instruction_lines(merger, &to);
    add_tracks(&to, rank);
    add_edges(merger, &to);
    TRY(add_samples(merger, &to));
    if (!merger->drops_samples)
        TRY(add_spans(merger, &to));
    merge_facts(merger, part);
    merge_notes(merger, part, name);
    vector_push(&merger->parts, (struct merged_part){.start_realtime_ns = part->start_realtime_ns,
                                                     .elapsed_seconds = profile_fact_number(
                                                         part, FACT_ELAPSED_SECONDS),
                                                     .end_ns = profile_end_ns(part),
                                                     .process_end = sum->processes.count,
                                                     .track_end = sum->tracks.count,
                                                     .reading_end = sum->gauge_readings.count,
                                                     .span_end = sum->data->spans.count});
    return NULL;
}
