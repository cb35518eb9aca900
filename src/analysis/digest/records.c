// Turning one lane's samples, spans or sums into the digest's records.
#include "analysis/digest/digest.h"

#include <math.h>

struct digest_call {
    struct span span;
    uint32_t index;
    int64_t self_ns;
};

struct lane_reader {
    struct digest *digest;
    const struct digest_part *part;
    track_id track;
    struct id_table index;            // of the lane's records, if they are added up
    VECTOR(struct digest_call) calls; // of the track, until they are binned
};

static void reader_deinit(struct lane_reader *reader) {
    id_table_deinit(&reader->index);
    vector_deinit(&reader->calls);
}

static uint32_t kind_of(const struct digest_record *record) {
    return record->is_idle << 16 | record->metric << 8 | record->state;
}

static int compare_records(const void *left, const void *right) {
    const struct digest_record *a = left, *b = right;
    if (a->time != b->time || a->node != b->node)
        return a->time != b->time ? COMPARE(a->time, b->time) : COMPARE(a->node, b->node);
    return COMPARE(key_of_pair(a->region, kind_of(a)), key_of_pair(b->region, kind_of(b)));
}

// `record.node` is still the profile's.
static void add_record(struct lane_reader *reader, struct digest_record record) {
    struct digest *digest = reader->digest;
    const struct selection *selection = reader->part->selection;
    view_id view = selection->view_of_node[record.node];
    // One lane that is far too large must not fill the memory before the attempt is given up.
    if (view == NOT_IN_VIEW || amount_is_empty(record.amount) ||
        (digest->step_ns && digest->records.count > 2 * digest->limits.record_count))
        return;
    record.is_idle = digest->idle.count && digest->idle.is_idle[reader->track] &&
                     work_wait_of(digest->profile, digest->idle_stacks, reader->track, record.node,
                                  record.state);
    record.node = reader->part->node_of_view[view];
    record.metric = selection->metric;
    if (digest->is_binned || !digest->step_ns) {
        record.event = NO_EVENT;
        uint64_t hash = hash_combine(hash_combine(record.time, kind_of(&record)),
                                     key_of_pair(record.node, record.region));
        struct id_search search = id_table_search(&reader->index, hash);
        for (uint32_t id; id_search_next(&search, &id);) {
            if (compare_records(&digest->records.items[id], &record) == 0) {
                amount_add(&digest->records.items[id].amount, record.amount);
                return;
            }
        }
        id_table_add(&reader->index, hash, digest->records.count);
    }
    vector_push(&digest->records, record);
}

static int64_t step_of(const struct digest *digest, int64_t time_ns) {
    return time_ns / digest->step_ns - (time_ns % digest->step_ns < 0);
}

static void add_sum(const struct track_sum *sum, void *reader) {
    add_record(reader,
               (struct digest_record){
                   .amount = sum->amount, .node = sum->node, .span = NO_SPAN, .state = sum->state});
}

static void add_sample(const struct sample *sample, void *context) {
    struct lane_reader *reader = context;
    add_record(reader, (struct digest_record){.time = step_of(reader->digest, sample->time_ns),
                                              .event = sample->event,
                                              .amount = sample_amount(sample),
                                              .node = sample->node,
                                              .region = sample->region,
                                              .span = NO_SPAN,
                                              .state = sample->state});
}

static void add_span(const struct span *span, uint32_t index, int64_t self_ns, void *context) {
    struct lane_reader *reader = context;
    if (reader->digest->is_binned)
        vector_push(&reader->calls, (struct digest_call){*span, index, self_ns});
    else
        add_record(reader, (struct digest_record){
                               .time = span->start_ns,
                               .length = MAX(span->duration_ns, 0),
                               .event = NO_EVENT,
                               .amount = sample_amount(&(struct sample){.weight = self_ns}),
                               .node = span->node,
                               .span = index});
}

struct record_stretch {
    int64_t start_ns, end_ns;
};

typedef VECTOR(struct record_stretch) stretch_list;

static struct record_stretch stretch_of(const struct span *span) {
    struct record_stretch stretch = {span->start_ns};
    if (__builtin_add_overflow(span->start_ns, MAX(span->duration_ns, 0), &stretch.end_ns))
        stretch.end_ns = INT64_MAX;
    return stretch;
}

// The call's self is spread evenly over its stretches. The first piece stands for it as a sample.
static void add_stretches(struct lane_reader *reader, const struct digest_call *call,
                          const stretch_list *stretches) {
    const struct digest *digest = reader->digest;
    struct amount left = sample_amount(&(struct sample){.weight = call->self_ns});
    double left_ns = 0;
    vector_for_each (stretch, stretches)
        left_ns += stretch->end_ns - stretch->start_ns;
    vector_for_each (stretch, stretches) {
        int64_t at_ns = stretch->start_ns;
        do {
            int64_t step = step_of(digest, at_ns);
            int64_t length_ns =
                MIN(stretch->end_ns - at_ns, digest->step_ns - (at_ns - step * digest->step_ns));
            struct amount piece = left;
            if (length_ns < left_ns)
                piece.weight = round(left.weight / left_ns * length_ns);
            add_record(reader, (struct digest_record){.time = step,
                                                      .amount = piece,
                                                      .node = call->span.node,
                                                      .span = NO_SPAN});
            left = (struct amount){.weight = left.weight - piece.weight};
            left_ns -= length_ns;
            at_ns += length_ns;
        } while (at_ns < stretch->end_ns);
    }
}

static int compare_calls(const void *left, const void *right) {
    const struct span *a = &((const struct digest_call *)left)->span;
    const struct span *b = &((const struct digest_call *)right)->span;
    return a->parent != b->parent ? COMPARE(a->parent, b->parent)
                                  : COMPARE(a->start_ns, b->start_ns);
}

// A span's own time is in the stretches that its children leave free.
static void bin_calls(struct lane_reader *reader) {
    const struct digest_call *calls = reader->calls.items;
    size_t count = reader->calls.count;
    vector_sort(&reader->calls, compare_calls);
    SCOPED(id_map_deinit) struct id_map first_children = {0};
    for (size_t i = count; i-- > 0;)
        id_map_set(&first_children, calls[i].span.parent, i);
    SCOPED_LIST(stretch_list) stretches = {0};
    vector_for_each (call, &reader->calls) {
        struct record_stretch rest = stretch_of(&call->span);
        uint32_t child = count;
        id_map_get(&first_children, call->index, &child);
        stretches.count = 0;
        for (; child < count && calls[child].span.parent == call->index; child++) {
            struct record_stretch inner = stretch_of(&calls[child].span);
            if (MIN(inner.start_ns, rest.end_ns) > rest.start_ns)
                vector_push(&stretches, (struct record_stretch){rest.start_ns,
                                                                MIN(inner.start_ns, rest.end_ns)});
            rest.start_ns = MAX(rest.start_ns, inner.end_ns);
        }
        if (rest.start_ns < rest.end_ns || !stretches.count)
            vector_push(&stretches, rest.start_ns < rest.end_ns ? rest : stretch_of(&call->span));
        add_stretches(reader, call, &stretches);
    }
    reader->calls.count = 0;
}

static struct error *read_track(struct lane_reader *reader, track_id track) {
    struct selection *selection = reader->part->selection;
    reader->track = track;
    if (!reader->digest->step_ns)
        return selection_visit_sums(selection, track, add_sum, reader);
    TRY(selection_visit_samples(selection, track, add_sample, reader));
    TRY(selection_visit_spans(selection, track, add_span, reader));
    bin_calls(reader);
    return NULL;
}

struct error *digest_read_lane(struct digest *digest, struct lane *lane) {
    SCOPED(reader_deinit) struct lane_reader reader = {digest};
    size_t first = digest->records.count;
    for (size_t i = 0; i < lane->track_count; i++) {
        for (size_t part = 0; part < digest->part_count; part++) {
            reader.part = &digest->parts[part];
            TRY(read_track(&reader, digest->tracks.items[lane->first_track + i]));
        }
    }
    lane->record_count = digest->records.count - first;
    if (lane->record_count && digest->records.count <= 2 * digest->limits.record_count)
        qsort(digest->records.items + first, lane->record_count, sizeof(struct digest_record),
              compare_records);
    return NULL;
}
