// The whole program stands still for a file, a pipe or the network. A thread that waits while
// others compute costs no elapsed time, and does not count.
#include "analysis/findings/threading.h"

#include <math.h>

#define MIN_STALLED_FRACTION 0.1

struct stalls {
    const struct inquiry *inquiry;
    const struct concurrency *concurrency;
    // First the threads that wait; then, accumulated, each one's part of the standstill.
    struct occupancy waiting;
    double *by_line;
    double by_state[STATE_COUNT];
    double stalled_ns;
    struct amount waited; // by all threads
};

static void stalls_deinit(struct stalls *stalls) {
    occupancy_deinit(&stalls->waiting);
    free(stalls->by_line);
}

// A library's own thread that listens in the background holds nothing up, and a shell that reads
// from its children waits for those.
static bool waits_for_data(const struct stalls *stalls, const struct sample *sample) {
    const struct profile *profile = stalls->inquiry->profile;
    const struct idle_stack *stack = &stalls->concurrency->stacks[sample->node];
    return (sample->state == STATE_FILE_IO || sample->state == STATE_NETWORK) &&
           !stack->is_in_queue && !stack->is_joining &&
           (stack->has_own_code ||
            (track_is_main(profile, sample->track) &&
             (sample->state == STATE_FILE_IO || profile->processes.count == 1)));
}

static void add_waiting(const struct sample *sample, void *context) {
    struct stalls *stalls = context;
    if (waits_for_data(stalls, sample))
        occupancy_add(&stalls->waiting, (double)(sample->time_ns - sample->weight),
                      (double)sample->time_ns);
}

static void add_stall(const struct sample *sample, void *context) {
    struct stalls *stalls = context;
    if (!waits_for_data(stalls, sample))
        return;
    double stalled_ns = (double)sample->weight * occupancy_mean(&stalls->waiting, sample);
    stalls->by_line[node_own_line(stalls->inquiry, sample->node)] += stalled_ns;
    stalls->by_state[sample->state] += stalled_ns;
    stalls->stalled_ns += stalled_ns;
    amount_add(&stalls->waited, sample_amount(sample));
}

static void report(struct inquiry *inquiry, const struct stalls *stalls) {
    bool is_file = stalls->by_state[STATE_FILE_IO] > stalls->by_state[STATE_NETWORK];
    struct finding *finding = inquiry_add_finding(inquiry, stalls->waited);
    finding_point_at(finding, inquiry, heaviest_line(inquiry, stalls->by_line));
    finding->saved_seconds = stalls->stalled_ns / NS_PER_SECOND;
    finding->title = is_file ? "Waiting for files" : "Waiting for the network or a pipe";
    finding->evidence = inquiry_format(
        inquiry,
        "For %.0f %% of the elapsed time, no thread computes and at least one waits for data.",
        fmin(100 * stalls->stalled_ns / inquiry_span_ns(inquiry, stalls->concurrency), 100));
    finding->advice =
        is_file ? "read and write in larger pieces, sync less often, or use a local disk."
                : "ask for more in each request, keep several under way at once, or speed up "
                  "what is at the other end.";
}

static struct error *judge(struct inquiry *inquiry) {
    const struct concurrency *concurrency = NULL;
    if (selection_has_waits(inquiry->selection))
        TRY(inquiry_concurrency(inquiry, &concurrency));
    if (!concurrency)
        return NULL;
    SCOPED(stalls_deinit)
    struct stalls stalls = {inquiry, concurrency,
                            occupancy_create(profile_end_ns(inquiry->profile)),
                            NEW_ARRAY(double, inquiry->lines.count)};
    TRY(selection_visit_all_samples(inquiry->selection, add_waiting, &stalls));
    occupancy_finish(&stalls.waiting);
    for (size_t slice = 0; slice < stalls.waiting.slice_count; slice++) {
        double *level = &stalls.waiting.levels[slice];
        double still = fmax(1 - concurrency->ready.levels[slice], 0);
        *level = *level > 0 ? fmin(still / *level, 1) : 0;
    }
    occupancy_accumulate(&stalls.waiting);
    TRY(selection_visit_all_samples(inquiry->selection, add_stall, &stalls));
    if (stalls.stalled_ns >=
        fmax(MIN_STALLED_FRACTION * inquiry_span_ns(inquiry, concurrency), MIN_LOST_NS))
        report(inquiry, &stalls);
    return NULL;
}

const struct rule waiting_for_io_rule = {.name = "waiting-for-io", .judge = judge};
