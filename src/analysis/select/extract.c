#include "analysis/select/extract.h"

#include "profile/model/facts.h"

#include <math.h>

#define NOT_COPIED UINT32_MAX

struct extraction {
    const struct profile *from;
    struct profile *to;
    // By the ids in `from`.
    uint32_t *functions, *frames, *regions, *processes, *tracks, *spans;
    metric_id metrics[MAX_METRICS];
    // Of the selection being copied.
    struct selection *selection;
    node_id *node_of_view;
};

static void extraction_deinit(struct extraction *copy) {
    profile_destroy(copy->to);
    free(copy->functions);
    free(copy->frames);
    free(copy->regions);
    free(copy->processes);
    free(copy->tracks);
    free(copy->spans);
}

static uint32_t *new_id_table(size_t count) {
    uint32_t *ids = NEW_ARRAY(uint32_t, count);
    for (size_t i = 0; i < count; i++)
        ids[i] = NOT_COPIED;
    return ids;
}

static void copy_string(struct extraction *copy, string_id *id) {
    *id = profile_intern(copy->to, profile_string(copy->from, *id));
}

static function_id copy_function(struct extraction *copy, function_id id) {
    if (copy->functions[id] != NOT_COPIED)
        return copy->functions[id];
    struct function function = copy->from->functions.items[id];
    if (function.module) {
        struct module module = copy->from->modules.items[function.module];
        copy_string(copy, &module.path);
        copy_string(copy, &module.build_id);
        function.module = profile_intern_module(copy->to, module);
    }
    copy_string(copy, &function.name);
    copy_string(copy, &function.signature);
    copy_string(copy, &function.file);
    return copy->functions[id] = profile_intern_function(copy->to, function);
}

static frame_id copy_frame(struct extraction *copy, frame_id id) {
    if (copy->frames[id] != NOT_COPIED)
        return copy->frames[id];
    struct frame frame = copy->from->frames.items[id];
    frame.function = copy_function(copy, frame.function);
    copy_string(copy, &frame.file);
    profile_copy_frame_details(copy->to, copy->from, &frame);
    return copy->frames[id] = profile_intern_frame(copy->to, frame);
}

static void copy_tracks(struct extraction *copy, const bool *keeps_track) {
    const struct profile *from = copy->from;
    for (track_id id = 0; id < from->tracks.count; id++) {
        struct track track = from->tracks.items[id];
        if (!keeps_track[id])
            continue;
        if (copy->processes[track.process] == NOT_COPIED) {
            struct process process = from->processes.items[track.process];
            copy_string(copy, &process.host);
            copy_string(copy, &process.name);
            copy_string(copy, &process.command);
            copy->processes[track.process] = profile_add_process(copy->to, process);
        }
        track.process = copy->processes[track.process];
        copy_string(copy, &track.name);
        copy->tracks[id] = profile_add_track(copy->to, track);
    }
    vector_for_each (reading, &from->gauge_readings) {
        if (copy->processes[reading->process] == NOT_COPIED)
            continue;
        vector_push(&copy->to->gauge_readings, *reading);
        vector_last(&copy->to->gauge_readings)->process = copy->processes[reading->process];
    }
}

static void copy_labels(struct extraction *copy) {
    const struct profile *from = copy->from;
    copy->to->start_realtime_ns = from->start_realtime_ns;
    copy->regions[0] = 0;
    for (region_id id = 1; id < from->regions.count; id++) {
        struct region region = from->regions.items[id];
        region.parent = copy->regions[region.parent];
        copy_string(copy, &region.name);
        copy->regions[id] = profile_intern_region(copy->to, region);
    }
    vector_for_each (file, &from->source_files) {
        struct source_file copied = *file;
        copy_string(copy, &copied.path);
        copy_string(copy, &copied.text);
        vector_push(&copy->to->source_files, copied);
    }
    vector_for_each (fact, &from->facts) {
        const char *key = profile_string(from, fact->key);
        if (isnan(fact->number))
            profile_set_fact_text(copy->to, key, profile_string(from, fact->text));
        else
            profile_set_fact_number(copy->to, key, fact->number);
    }
}

// `stored` has a bit for each stored metric that will be copied.
static void copy_metrics(struct extraction *copy, uint64_t stored, metric_id chosen) {
    const struct profile *from = copy->from;
    metric_id count = 0;
    for (metric_id id = 0; id < from->metrics.count; id++)
        copy->metrics[id] = from->metrics.items[id].parts & ~stored ? NOT_COPIED : count++;
    for (metric_id id = 0; id < from->metrics.count; id++) {
        struct metric metric = from->metrics.items[id];
        if (copy->metrics[id] == NOT_COPIED)
            continue;
        metric.parts = 0;
        for (metric_id part = 0; part < from->metrics.count; part++)
            if (from->metrics.items[id].parts >> part & 1)
                metric.parts |= UINT64_C(1) << copy->metrics[part];
        metric.sample_counts_known &= from->has_stacks;
        copy_string(copy, &metric.name);
        copy_string(copy, &metric.unit_name);
        profile_add_metric(copy->to, metric);
    }
    copy->to->default_metric = copy->metrics[chosen];
}

// NOT_COPIED for a stack without weight.
static node_id node_of(const struct extraction *copy, node_id node) {
    view_id view = copy->selection->view_of_node[node];
    return view == NOT_IN_VIEW ? NOT_COPIED : copy->node_of_view[view];
}

static void copy_sum(const struct track_sum *sum, void *context) {
    struct extraction *copy = context;
    struct track_sum copied = {copy->tracks[sum->track], node_of(copy, sum->node),
                               copy->metrics[sum->metric], sum->state, sum->amount};
    if (copied.node != NOT_COPIED)
        profile_add_sum(copy->to, &copied);
}

static void copy_sample(const struct sample *sample, void *context) {
    struct extraction *copy = context;
    struct sample copied = *sample;
    copied.track = copy->tracks[sample->track];
    copied.node = node_of(copy, sample->node);
    copied.metric = copy->metrics[sample->metric];
    copied.region = copy->regions[sample->region];
    if (copied.node != NOT_COPIED)
        profile_add_sample(copy->to, &copied);
}

static void copy_span(const struct span *span, uint32_t index, int64_t self_ns, void *context) {
    struct extraction *copy = context;
    struct span copied = *span;
    copied.track = copy->tracks[span->track];
    copied.node = node_of(copy, span->node);
    copied.metric = copy->metrics[span->metric];
    copied.parent = span->parent == NO_SPAN ? NO_SPAN : copy->spans[span->parent];
    if (copied.node != NOT_COPIED)
        copy->spans[index] = profile_add_span(copy->to, &copied);
    profile_add_span_self(copy->to, &copied, self_ns);
}

static void copy_estimate(struct extraction *copy) {
    const struct selection *selection = copy->selection;
    if (copy->to->tracks.count == 0) {
        process_id process = profile_add_process(copy->to, (struct process){.rank = NO_RANK});
        profile_add_track(copy->to, (struct track){.process = process});
    }
    for (view_id id = 0; id < selection->nodes.count; id++) {
        struct track_sum sum = {.node = copy->node_of_view[id],
                                .metric = copy->metrics[selection->metric],
                                .amount.weight = view_self(selection, id).weight};
        if (sum.amount.weight != 0)
            profile_add_sum(copy->to, &sum);
    }
}

static struct error *copy_selection(struct extraction *copy, struct selection *selection) {
    SCOPED_FREE node_id *node_of_view = NEW_ARRAY(node_id, selection->nodes.count);
    for (view_id id = 1; id < selection->nodes.count; id++) {
        const struct view_node *node = &selection->nodes.items[id];
        node_of_view[id] = profile_intern_node(copy->to, node_of_view[node->parent],
                                               copy_frame(copy, node->frame));
    }
    copy->selection = selection;
    copy->node_of_view = node_of_view;
    if (selection->is_estimated) {
        copy_estimate(copy);
        return NULL;
    }
    for (track_id track = 0; track < copy->from->tracks.count; track++) {
        if (profile_has_times(copy->from)) {
            TRY(selection_visit_samples(selection, track, copy_sample, copy));
            TRY(selection_visit_spans(selection, track, copy_span, copy));
        } else {
            TRY(selection_visit_sums(selection, track, copy_sum, copy));
        }
    }
    return NULL;
}

static struct error *copy_other_metric(struct extraction *copy, const struct selection *first,
                                       metric_id metric) {
    struct filters filters = *first->filters;
    filters.metric = profile_string(copy->from, copy->from->metrics.items[metric].name);
    SCOPED_SELECTION *selection = NULL;
    TRY(selection_create(first->profile, &filters, &selection));
    return selection->metric == metric ? copy_selection(copy, selection) : NULL;
}

struct error *selection_extract(struct selection *selection, struct profile **profile) {
    struct profile *from = selection->profile;
    const struct span *spans;
    size_t span_count;
    TRY(profile_read_spans(from, &spans, &span_count));
    SCOPED(extraction_deinit)
    struct extraction copy = {.from = from,
                              .to = profile_create(),
                              .functions = new_id_table(from->functions.count),
                              .frames = new_id_table(from->frames.count),
                              .regions = new_id_table(from->regions.count),
                              .processes = new_id_table(from->processes.count),
                              .tracks = new_id_table(from->tracks.count),
                              .spans = new_id_table(span_count)};
    uint64_t chosen = from->metrics.items[selection->metric].parts, stored = chosen;
    if (!selection->filters->metric && !selection->is_estimated)
        vector_for_each (metric, &from->metrics)
            stored |= metric->parts;
    copy_labels(&copy);
    copy_metrics(&copy, stored, selection->metric);
    if (selection->is_elapsed) {
        struct metric *metric = &copy.to->metrics.items[copy.to->default_metric];
        metric->kind = METRIC_ELAPSED;
        metric->name = profile_intern(copy.to, metric_kind_name(METRIC_ELAPSED));
    }
    copy_tracks(&copy, selection->keeps_track);
    TRY(copy_selection(&copy, selection));
    for (metric_id metric = 0; metric < from->metrics.count; metric++)
        if ((stored & ~chosen) >> metric & 1)
            TRY(copy_other_metric(&copy, selection, metric));
    profile_finish(copy.to);
    *profile = TAKE(copy.to);
    return NULL;
}

bool selection_is_whole_profile(const struct selection *selection) {
    return !selection->hides_frames && !selection->is_elapsed && !selection->idle.count &&
           !filters_narrow(selection->filters);
}
