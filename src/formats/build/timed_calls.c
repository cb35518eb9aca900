#include "formats/build/timed_calls.h"

// Start and duration are rounded apart, so a call may seem to outlast its caller a little.
static bool is_inside(const struct timed_call *call, const struct timed_call *outer) {
    return call->track == outer->track && call->start_ns < outer->end_ns &&
           call->end_ns - NS_PER_US <= outer->end_ns &&
           call->end_ns - outer->end_ns < outer->end_ns - call->start_ns;
}

struct open_call {
    struct timed_call call;
    struct span span;
    uint32_t index; // of the span
    int64_t self_ns;
    int64_t covered_until_ns; // by the calls inside it so far
};

struct nesting {
    struct profile *profile;
    metric_id metric;
    int64_t origin_ns;
    VECTOR(struct open_call) open; // the outermost first
    int64_t *counts;               // by frame
};

static void nesting_deinit(struct nesting *nesting) {
    vector_deinit(&nesting->open);
    free(nesting->counts);
}

static void close_call(struct nesting *nesting) {
    const struct open_call *call = &nesting->open.items[--nesting->open.count];
    profile_add_span_self(nesting->profile, &call->span, call->self_ns);
}

static void open_call(const struct timed_call *given, void *context) {
    struct nesting *nesting = context;
    struct timed_call call = *given;
    while (nesting->open.count && !is_inside(&call, &vector_last(&nesting->open)->call))
        close_call(nesting);
    struct open_call *outer = nesting->open.count ? vector_last(&nesting->open) : NULL;
    if (outer) {
        call.end_ns = MIN(call.end_ns, outer->call.end_ns);
        outer->self_ns -= MAX(call.end_ns - MAX(call.start_ns, outer->covered_until_ns), 0);
        outer->covered_until_ns = MAX(outer->covered_until_ns, call.end_ns);
    }
    struct span span = {.start_ns = MAX(call.start_ns - nesting->origin_ns, 0),
                        .duration_ns = call.end_ns - call.start_ns,
                        .correlation = call.correlation,
                        .track = call.track,
                        .node = profile_intern_node(
                            nesting->profile, outer ? outer->span.node : ROOT_NODE, call.frame),
                        .parent = outer ? outer->index : NO_SPAN,
                        .metric = nesting->metric};
    vector_push(&nesting->open,
                (struct open_call){call, span, profile_add_span(nesting->profile, &span),
                                   span.duration_ns, call.start_ns});
    nesting->counts[call.frame] += call.is_counted;
}

struct error *import_timed_calls(struct profile *profile, struct call_sorter *calls,
                                 metric_id metric, int64_t origin_ns) {
    SCOPED(nesting_deinit)
    struct nesting nesting = {profile, metric, origin_ns,
                              .counts = NEW_ARRAY(int64_t, profile->frames.count)};
    TRY(call_sorter_visit(calls, open_call, &nesting));
    while (nesting.open.count)
        close_call(&nesting);
    for (frame_id frame = 0; frame < profile->frames.count; frame++)
        if (nesting.counts[frame])
            import_calls(profile, frame, metric, nesting.counts[frame]);
    return NULL;
}
