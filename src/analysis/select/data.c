// Reading a profile's measurements through a selection's filters, at the coarsest level that can
// answer them.
#include "analysis/select/parts.h"

#include "base/progress.h"

#include <math.h>

// A span's self time is stored only in the sums, so it is worked out again from the nesting.
struct span_shares {
    const struct span *spans;
    double *whole_self_ns;
    double *kept_self_ns;    // within --time
    uint32_t *next_in_track; // or NO_SPAN
    uint32_t *first_in_track;
};

void span_shares_destroy(struct span_shares *shares) {
    if (!shares)
        return;
    free(shares->whole_self_ns);
    free(shares->kept_self_ns);
    free(shares->next_in_track);
    free(shares->first_in_track);
    free(shares);
}

// False if nothing is left.
static bool cut_to_range(struct range range, struct span *span) {
    if (!range.is_set || span->duration_ns <= 0)
        return range_holds(range, span->start_ns);
    int64_t end_ns, start_ns = MAX(span->start_ns, range.first);
    if (__builtin_add_overflow(span->start_ns, span->duration_ns, &end_ns))
        end_ns = INT64_MAX;
    end_ns = MIN(end_ns, range.end);
    span->start_ns = start_ns;
    span->duration_ns = end_ns > start_ns ? end_ns - start_ns : 0;
    return span->duration_ns > 0;
}

static struct error *prepare_spans(struct selection *selection) {
    const struct span *spans;
    size_t count, track_count = selection->profile->tracks.count;
    TRY(profile_read_spans(selection->profile, &spans, &count));
    struct span_shares *shares = selection->spans = NEW(struct span_shares);
    *shares = (struct span_shares){spans, NEW_ARRAY(double, count), NEW_ARRAY(double, count),
                                   NEW_ARRAY(uint32_t, count), NEW_ARRAY(uint32_t, track_count)};
    for (track_id track = 0; track < track_count; track++)
        shares->first_in_track[track] = NO_SPAN;
    for (uint32_t i = count; i-- > 0;) {
        struct span kept = spans[i];
        if (!selection_counts_metric(selection, kept.metric))
            continue;
        cut_to_range(selection->filters->time_ns, &kept);
        shares->whole_self_ns[i] += spans[i].duration_ns;
        shares->kept_self_ns[i] += kept.duration_ns;
        if (kept.parent != NO_SPAN && spans[kept.parent].track == kept.track) {
            shares->whole_self_ns[kept.parent] -= spans[i].duration_ns;
            shares->kept_self_ns[kept.parent] -= kept.duration_ns;
        }
        shares->next_in_track[i] = shares->first_in_track[kept.track];
        shares->first_in_track[kept.track] = i;
    }
    return NULL;
}

// Per stack of one track. A reader may have stored less than the nesting gives, so that time
// which two tracks both show counts once.
struct span_stack {
    double nested_ns, stored_ns;
};

struct span_stacks {
    const struct selection *selection;
    struct id_map index;
    VECTOR(struct span_stack) stacks;
};

static void span_stacks_deinit(struct span_stacks *stacks) {
    id_map_deinit(&stacks->index);
    vector_deinit(&stacks->stacks);
}

static struct span_stack *span_stack_of(struct span_stacks *stacks, node_id node) {
    uint32_t at = stacks->stacks.count;
    if (!id_map_get(&stacks->index, node, &at)) {
        id_map_set(&stacks->index, node, at);
        vector_push(&stacks->stacks, (struct span_stack){0});
    }
    return &stacks->stacks.items[at];
}

static void add_stored_sum(const struct track_sum *sum, void *context) {
    struct span_stacks *stacks = context;
    if (selection_counts_metric(stacks->selection, sum->metric))
        span_stack_of(stacks, sum->node)->stored_ns += sum->amount.weight;
}

static bool keeps(const struct selection *selection, metric_id metric, node_id node,
                  uint8_t state) {
    uint32_t states = selection->filters->states;
    return selection_counts_metric(selection, metric) && (!states || states >> state & 1) &&
           (!selection->keeps_stack || selection->keeps_stack[node]);
}

static bool is_idle_wait(const struct selection *selection, track_id track, node_id node,
                         uint8_t state) {
    return selection_track_is_idle(selection, track) &&
           work_wait_of(selection->profile, selection->idle_stacks, track, node, state);
}

struct error *selection_visit_spans(struct selection *selection, track_id track,
                                    span_visitor *visit, void *context) {
    // Spans are in no region and no event.
    if (!selection->keeps_track[track] || selection->keeps_region ||
        selection->filters->events.is_set)
        return NULL;
    if (!selection->spans)
        TRY(prepare_spans(selection));
    const struct span_shares *shares = selection->spans;
    uint32_t first = shares->first_in_track[track];
    if (first == NO_SPAN)
        return NULL;
    SCOPED(span_stacks_deinit) struct span_stacks stacks = {.selection = selection};
    TRY(profile_visit_track_sums(selection->profile, track, add_stored_sum, &stacks));
    for (uint32_t i = first; i != NO_SPAN; i = shares->next_in_track[i])
        span_stack_of(&stacks, shares->spans[i].node)->nested_ns +=
            fmax(shares->whole_self_ns[i], 0);
    for (uint32_t i = first; i != NO_SPAN; i = shares->next_in_track[i]) {
        struct span span = shares->spans[i];
        if (!keeps(selection, span.metric, span.node, STATE_RUNNING) ||
            !cut_to_range(selection->filters->time_ns, &span))
            continue;
        const struct span_stack *stack = span_stack_of(&stacks, span.node);
        double scale =
            stack->stored_ns < stack->nested_ns ? stack->stored_ns / stack->nested_ns : 1;
        visit(&span, i, llround(fmax(shares->kept_self_ns[i], 0) * scale), context);
    }
    return NULL;
}

struct relay {
    const struct selection *selection;
    sample_visitor *on_sample;
    track_sum_visitor *on_sum;
    void *context;
};

static void relay_sample(const struct sample *sample, void *context) {
    const struct relay *relay = context;
    const struct selection *selection = relay->selection;
    const struct filters *filters = selection->filters;
    if (!keeps(selection, sample->metric, sample->node, sample->state) ||
        is_idle_wait(selection, sample->track, sample->node, sample->state) ||
        !range_holds(filters->time_ns, sample->time_ns) ||
        (selection->keeps_region && !selection->keeps_region[sample->region]) ||
        (filters->events.is_set &&
         (sample->event == NO_EVENT || !range_holds(filters->events, sample->event))))
        return;
    struct sample shared;
    if (selection->is_elapsed) {
        shared = *sample;
        shared.weight = concurrency_elapsed_ns(selection->concurrency, sample);
        sample = &shared;
        if (!shared.weight)
            return;
    }
    if (relay->on_sample)
        relay->on_sample(sample, relay->context);
    else
        relay->on_sum(&(struct track_sum){sample->track, sample->node, sample->metric,
                                          sample->state, sample_amount(sample)},
                      relay->context);
}

static void relay_sum(const struct track_sum *sum, void *context) {
    const struct relay *relay = context;
    if (keeps(relay->selection, sum->metric, sum->node, sum->state) &&
        !is_idle_wait(relay->selection, sum->track, sum->node, sum->state))
        relay->on_sum(sum, relay->context);
}

static void relay_span(const struct span *span, UNUSED uint32_t index, int64_t self_ns,
                       void *context) {
    struct amount amount = sample_amount(&(struct sample){.weight = self_ns});
    relay_sum(&(struct track_sum){span->track, span->node, span->metric, STATE_RUNNING, amount},
              context);
}

struct error *selection_visit_samples(struct selection *selection, track_id track,
                                      sample_visitor *visit, void *context) {
    if (!selection->keeps_track[track])
        return NULL;
    struct relay relay = {.selection = selection, .on_sample = visit, .context = context};
    return profile_visit_samples(selection->profile, track, relay_sample, &relay);
}

static bool needs_samples(const struct selection *selection) {
    const struct filters *filters = selection->filters;
    return selection->is_elapsed || filters->time_ns.is_set || filters->events.is_set ||
           filters->regions.count;
}

struct error *selection_visit_sums(struct selection *selection, track_id track,
                                   track_sum_visitor *visit, void *context) {
    if (!selection->keeps_track[track])
        return NULL;
    struct relay relay = {.selection = selection, .on_sum = visit, .context = context};
    if (!needs_samples(selection))
        return profile_visit_track_sums(selection->profile, track, relay_sum, &relay);
    TRY(profile_visit_samples(selection->profile, track, relay_sample, &relay));
    return selection_visit_spans(selection, track, relay_span, &relay);
}

struct error *selection_visit_all_sums(struct selection *selection, track_sum_visitor *visit,
                                       void *context) {
    for (track_id track = 0; track < selection->profile->tracks.count; track++)
        TRY(selection_visit_sums(selection, track, visit, context));
    return NULL;
}

struct error *selection_visit_all_samples(struct selection *selection, sample_visitor *visit,
                                          void *context) {
    for (track_id track = 0; track < selection->profile->tracks.count; track++)
        TRY(selection_visit_samples(selection, track, visit, context));
    return NULL;
}

struct selection_gathering {
    struct amount_map *self;
    struct amount_map *waiting;
};

static void gather_sum(const struct track_sum *sum, void *context) {
    struct selection_gathering *into = context;
    amount_map_add(into->self, sum->node, sum->amount);
    if (sum->state != STATE_RUNNING)
        amount_map_add(into->waiting, sum->node, sum->amount);
}

static struct error *gather_from_tracks(struct selection *selection, struct amount_map *waiting) {
    struct selection_gathering into = {&selection->filtered_stack_sums, waiting};
    size_t track_count = selection->profile->tracks.count;
    for (track_id track = 0; track < track_count; track++) {
        progress_step("filtering samples", track, track_count);
        TRY(selection_visit_sums(selection, track, gather_sum, &into));
    }
    return NULL;
}

static void gather_from_nodes(struct selection *selection, metric_id stored,
                              struct amount_map *into) {
    const struct amount_map *sums = profile_node_sums(selection->profile, stored);
    for (node_id node = 0; node < selection->profile_node_count; node++)
        if (!selection->keeps_stack || selection->keeps_stack[node])
            amount_map_add(into, node, amount_map_get(sums, node));
}

static void add_to_elapsed_total(const struct sample *sample, void *context) {
    struct selection *selection = context;
    if (sample->metric == selection->metric)
        selection->unfiltered_total +=
            (double)concurrency_elapsed_ns(selection->concurrency, sample);
}

static struct error *gather_elapsed(struct selection *selection, struct amount_map *waiting) {
    const struct concurrency *concurrency;
    TRY(selection_concurrency(selection, &concurrency));
    size_t track_count = filters_narrow(selection->filters) ? selection->profile->tracks.count : 0;
    for (track_id track = 0; track < track_count; track++)
        TRY(profile_visit_samples(selection->profile, track, add_to_elapsed_total, selection));
    return gather_from_tracks(selection, waiting);
}

struct error *selection_gather(struct selection *selection, struct amount_map *waiting) {
    const struct filters *filters = selection->filters;
    const struct profile *profile = selection->profile;
    if (selection->is_elapsed)
        return gather_elapsed(selection, waiting);
    bool needs_tracks = needs_samples(selection) || selection->idle.count ||
                        filters->threads.count || filters->processes.count ||
                        filters->ranks.count || filters->states;
    for (metric_id part = 0; part < profile->metrics.count; part++) {
        if (!selection_counts_metric(selection, part))
            continue;
        const struct amount_map *sums = profile_node_sums(profile, part);
        vector_for_each (amount, &sums->amounts)
            selection->unfiltered_total += amount->weight;
        if (needs_tracks)
            continue;
        if (profile->metrics.items[selection->metric].parts == UINT64_C(1) << part &&
            !selection->keeps_stack)
            selection->stack_sums = sums;
        else
            gather_from_nodes(selection, part, &selection->filtered_stack_sums);
        if (profile->metrics.items[part].kind == METRIC_WAIT)
            gather_from_nodes(selection, part, waiting);
    }
    return needs_tracks ? gather_from_tracks(selection, waiting) : NULL;
}
