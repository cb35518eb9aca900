// Adding measurements. An addition only appends a few bytes to its track. The sums are made when
// the track is finished, one track at a time, so no table ever holds every pair of track and node.
#include "profile/model/data.h"
#include "profile/model/packed_items.h"

enum { SPANS_BEFORE_PACKING = 64 * ITEMS_PER_BLOCK };

void profile_data_destroy(struct profile_data *data) {
    vector_for_each (track, &data->tracks) {
        series_deinit(&data->store, &track->samples);
        series_deinit(&data->store, &track->sums);
    }
    vector_deinit(&data->tracks);
    for (metric_id metric = 0; metric < MAX_METRICS; metric++)
        amount_map_deinit(&data->node_sums[metric]);
    vector_deinit(&data->spans);
    series_deinit(&data->store, &data->packed_spans);
    vector_deinit(&data->tally.entries);
    vector_deinit(&data->tally.first_plus_one);
    vector_deinit(&data->tally.nodes);
    block_store_deinit(&data->store);
    if (data->source)
        data->source->destroy(data->source);
    free(data);
}

void profile_limit_memory(struct profile *profile, size_t budget_bytes, const char *folder) {
    struct block_store *store = &profile->data->store;
    free(store->spill_folder);
    store->spill_folder = string_copy(folder);
    store->budget_bytes = budget_bytes;
}

// Where the next record goes. If that is a block's start, the caller starts its coder afresh.
static inline uint8_t *record_room(struct profile_data *data, struct series *series) {
    if (UNLIKELY(series->open.count + MAX_RECORD_BYTES > BLOCK_PLAIN_BYTES))
        series_seal(&data->store, series);
    vector_reserve(&series->open, series->open.count + MAX_RECORD_BYTES);
    return series->open.items + series->open.count;
}

void profile_add_sample(struct profile *profile, const struct sample *sample) {
    struct profile_data *data = profile->data;
    struct track_data *track = &data->tracks.items[sample->track];
    struct series *series = &track->samples;
    uint8_t *out = record_room(data, series);
    if (!series->open.count)
        track->sample_coder = (struct sample_coder){.last.event = NO_EVENT};
    series->open.count += put_sample(out, &track->sample_coder, sample) - out;
    data->end_ns = MAX(data->end_ns, sample->time_ns);
    data->has_events |= sample->event != NO_EVENT;
}

void data_keep_sum(struct profile_data *data, const struct track_sum *sum) {
    struct track_data *track = &data->tracks.items[sum->track];
    struct series *series = &track->sums;
    uint8_t *out = record_room(data, series);
    if (!series->open.count)
        track->sum_coder = (struct sum_coder){0};
    series->open.count += put_sum(out, &track->sum_coder, sum) - out;
}

void profile_add_sum(struct profile *profile, const struct track_sum *sum) {
    profile->data->has_untimed_sums = true;
    data_keep_sum(profile->data, sum);
}

void data_keep_span(struct profile_data *data, const struct span *span) {
    int64_t end_ns;
    if (__builtin_add_overflow(span->start_ns, span->duration_ns, &end_ns))
        end_ns = INT64_MAX;
    data->end_ns = MAX(data->end_ns, end_ns);
    vector_push(&data->spans, *span);
}

uint32_t profile_add_span(struct profile *profile, const struct span *span) {
    struct profile_data *data = profile->data;
    if (data->spans.count == SPANS_BEFORE_PACKING) {
        if (!data->store.budget_bytes)
            block_store_spill_to_tmpdir(&data->store);
        series_pack_items(&data->store, &data->packed_spans, data->spans.items, data->spans.count,
                          sizeof *span);
        data->packed_span_count += data->spans.count;
        data->spans.count = 0;
    }
    data_keep_span(data, span);
    return data->packed_span_count + data->spans.count - 1;
}

void profile_add_span_self(struct profile *profile, const struct span *span, int64_t self_ns) {
    struct track_sum sum = {.track = span->track, .node = span->node, .metric = span->metric};
    sum.amount = sample_amount(&(struct sample){.weight = self_ns});
    data_keep_sum(profile->data, &sum);
}

static inline void tally_add(struct tally *tally, node_id node, metric_id metric, uint8_t state,
                             struct amount amount) {
    uint32_t *first_plus_one = &tally->first_plus_one.items[node];
    for (uint32_t next = *first_plus_one; next;) {
        struct tally_entry *entry = &tally->entries.items[next - 1];
        if (entry->metric == metric && entry->state == state) {
            amount_add(&entry->amount, amount);
            return;
        }
        next = entry->next_plus_one;
    }
    if (!*first_plus_one)
        vector_push(&tally->nodes, node);
    vector_push(&tally->entries, (struct tally_entry){amount, *first_plus_one, metric, state});
    *first_plus_one = tally->entries.count;
}

static void tally_sum(const struct track_sum *sum, void *tally) {
    tally_add(tally, sum->node, sum->metric, sum->state, sum->amount);
}

static void tally_sample(const struct sample *sample, void *tally) {
    tally_add(tally, sample->node, sample->metric, sample->state, sample_amount(sample));
}

static int compare_nodes(const void *a, const void *b) {
    return COMPARE(*(const node_id *)a, *(const node_id *)b);
}

static void tally_sort_nodes(struct tally *tally) {
    enum { SLOTS_SCANNED_PER_SORTED_NODE = 64 }; // where the two ways cost about the same
    if (tally->nodes.count < tally->first_plus_one.count / SLOTS_SCANNED_PER_SORTED_NODE) {
        vector_sort(&tally->nodes, compare_nodes);
        return;
    }
    for (size_t node = 0, found = 0; found < tally->nodes.count; node++)
        if (tally->first_plus_one.items[node])
            tally->nodes.items[found++] = node;
}

// Moves the tally into the track's sums and the sums per node.
static void tally_drain(struct profile_data *data, track_id track) {
    struct tally *tally = &data->tally;
    tally_sort_nodes(tally);
    vector_for_each (node, &tally->nodes) {
        for (uint32_t next = tally->first_plus_one.items[*node]; next;) {
            const struct tally_entry *entry = &tally->entries.items[next - 1];
            data_keep_sum(data, &(struct track_sum){track, *node, entry->metric, entry->state,
                                                    entry->amount});
            amount_map_add(&data->node_sums[entry->metric], *node, entry->amount);
            next = entry->next_plus_one;
        }
        tally->first_plus_one.items[*node] = 0;
    }
    tally->nodes.count = tally->entries.count = 0;
}

void profile_finish_track(struct profile *profile, track_id track) {
    struct profile_data *data = profile->data;
    struct track_data *own = &data->tracks.items[track];
    if (own->is_finished)
        return;
    vector_resize(&data->tally.first_plus_one, profile->nodes.count);
    struct error *error = profile_visit_track_sums(profile, track, tally_sum, &data->tally);
    if (!error && !own->samples_are_in_sums)
        error = profile_visit_samples(profile, track, tally_sample, &data->tally);
    // These bytes are this process's own, so only a failing disk or a caller's wrong id gets here.
    if (error) {
        print_warning("%s", error->message);
        exit(EXIT_STATUS_FAILURE);
    }
    series_deinit(&data->store, &own->sums);
    tally_drain(data, track);
    series_close(&data->store, &own->sums);
    series_close(&data->store, &own->samples);
    own->is_finished = true;
}

void profile_finish(struct profile *profile) {
    struct profile_data *data = profile->data;
    for (track_id track = 0; track < profile->tracks.count; track++)
        profile_finish_track(profile, track);
    vector_deinit(&data->tally.entries);
    vector_deinit(&data->tally.first_plus_one);
    vector_deinit(&data->tally.nodes);
}
