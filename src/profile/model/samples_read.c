// Reading measurements. Blocks may come from a file, so every id in them is checked.
#include "profile/model/data.h"
#include "profile/model/packed_items.h"

struct error *error_damaged(const char *name, const char *what) {
    return error_create("%s is damaged (%s): copy it again, or make it again with `auger import`",
                        name, what);
}

static struct error *error_bad_block(const struct profile_data *data) {
    if (data->source)
        return error_damaged(data->source->name, "a block of samples cannot be read");
    return error_create("a sample names a stack, metric or region that does not exist: this is a "
                        "bug in auger, please report it");
}

bool profile_has_times(const struct profile *profile) {
    return profile->has_stacks && !profile->data->has_untimed_sums;
}

bool profile_has_events(const struct profile *profile) {
    return profile->data->has_events;
}

int64_t profile_end_ns(const struct profile *profile) {
    return profile->data->end_ns;
}

struct error *profile_read_node_sums(struct profile *profile, metric_id metric,
                                     struct amount *amounts) {
    for (metric_id part = 0; part < profile->metrics.count; part++) {
        if (!(profile->metrics.items[metric].parts >> part & 1))
            continue;
        const struct amount_map *sums = &profile->data->node_sums[part];
        for (node_id node = 0; node < sums->index_plus_one.count; node++)
            amount_add(&amounts[node], amount_map_get(sums, node));
    }
    return NULL;
}

const struct amount_map *profile_node_sums(const struct profile *profile, metric_id metric) {
    return &profile->data->node_sums[metric];
}

size_t series_block_count(const struct series *series) {
    return series->stored_count + series->blocks.count;
}

struct error *data_read_block(struct profile_data *data, const struct series *series, size_t index,
                              struct text *compressed) {
    if (series->stored_count)
        return data->source->read_block(data->source, series->first_stored + index, compressed);
    return block_read(&data->store, &series->blocks.items[index], compressed);
}

struct visit {
    struct profile *profile;
    track_id track;
    track_sum_visitor *on_sum;
    sample_visitor *on_sample;
    void *context;
};

// False if a record is wrong.
typedef bool block_decoder(const struct visit *visit, struct cursor records);

static struct error *visit_series(const struct visit *visit, const struct series *series,
                                  block_decoder *decode) {
    struct profile_data *data = visit->profile->data;
    SCOPED_TEXT compressed = {0};
    SCOPED_TEXT plain = {0};
    for (size_t i = 0; i < series_block_count(series); i++) {
        TRY(data_read_block(data, series, i, &compressed));
        if (!block_expand(&compressed, &plain) ||
            !decode(visit, cursor_over(plain.bytes, plain.length)))
            return error_bad_block(data);
    }
    if (!decode(visit, cursor_over(series->open.items, series->open.count)))
        return error_bad_block(data);
    return NULL;
}

static inline bool is_known(const struct profile *profile, node_id node, metric_id metric,
                            uint8_t state) {
    return node < profile->nodes.count && metric < profile->metrics.count && state < STATE_COUNT;
}

static bool decode_sums(const struct visit *visit, struct cursor records) {
    struct track_sum sum = {.track = visit->track};
    while (cursor_left(&records)) {
        cursor_sum(&records, &sum);
        if (records.failed || !is_known(visit->profile, sum.node, sum.metric, sum.state))
            return false;
        visit->on_sum(&sum, visit->context);
    }
    return true;
}

static bool decode_samples(const struct visit *visit, struct cursor records) {
    struct sample_coder coder = {.last = {.event = NO_EVENT, .track = visit->track}};
    coder.last.time_ns = visit->profile->data->tracks.items[visit->track].shift_ns;
    const struct sample *sample = &coder.last;
    while (cursor_left(&records)) {
        cursor_sample(&records, &coder);
        if (records.failed || sample->region >= visit->profile->regions.count ||
            !is_known(visit->profile, sample->node, sample->metric, sample->state))
            return false;
        visit->on_sample(sample, visit->context);
    }
    return true;
}

struct error *profile_visit_track_sums(struct profile *profile, track_id track,
                                       track_sum_visitor *visit, void *context) {
    struct visit how = {.profile = profile, .track = track, .on_sum = visit, .context = context};
    return visit_series(&how, &profile->data->tracks.items[track].sums, decode_sums);
}

struct error *profile_visit_samples(struct profile *profile, track_id track, sample_visitor *visit,
                                    void *context) {
    struct visit how = {.profile = profile, .track = track, .on_sample = visit, .context = context};
    return visit_series(&how, &profile->data->tracks.items[track].samples, decode_samples);
}

// A failure leaves the profile as it was.
static struct error *unpack_spans(struct profile_data *data) {
    SCOPED_VECTOR(struct span) all = {0};
    vector_reserve(&all, data->packed_span_count + data->spans.count);
    vector_for_each (block, &data->packed_spans.blocks) {
        size_t count;
        TRY(series_unpack_items(&data->store, block, sizeof *all.items, all.items + all.count,
                                &count));
        all.count += count;
    }
    vector_for_each (span, &data->spans)
        vector_push(&all, *span);
    vector_deinit(&data->spans);
    data->spans = (__typeof__(data->spans)){TAKE(all.items), all.count, all.capacity};
    data->packed_span_count = 0;
    series_deinit(&data->store, &data->packed_spans);
    return NULL;
}

struct error *profile_read_spans(struct profile *profile, const struct span **spans,
                                 size_t *count) {
    struct profile_data *data = profile->data;
    if (data->spans_are_unread) {
        data->spans.count = 0;
        TRY(data->source->read_spans(data->source, profile));
        data->spans_are_unread = false;
    }
    if (data->packed_span_count)
        TRY(unpack_spans(data));
    *spans = data->spans.items;
    *count = data->spans.count;
    return NULL;
}

struct error *profile_verify(struct profile *profile) {
    SCOPED_TEXT compressed = {0};
    vector_for_each (track, &profile->data->tracks) {
        for (int64_t i = 0; i < track->sums.stored_count; i++)
            TRY(data_read_block(profile->data, &track->sums, i, &compressed));
        for (int64_t i = 0; i < track->samples.stored_count; i++)
            TRY(data_read_block(profile->data, &track->samples, i, &compressed));
    }
    const struct span *spans;
    size_t count;
    return profile_read_spans(profile, &spans, &count);
}
