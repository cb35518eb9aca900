// A first phase whose code does not run again, before a longer and steady rest.
//
// The run is cut into slices of time, and each sample belongs to one of the user's functions, its
// innermost. The phase ends at the last cut before which nearly all time is in functions that are
// rare after it.
#include "findings/candidates.h"

#include <math.h>

#define MIN_START_UP_PCT 5.0
#define MIN_PHASE_SECONDS 0.1
// Of the elapsed time. A rest that keeps several functions busy by turns is clearly the main loop.
#define MAX_PHASE_FRACTION 0.5
#define MAX_FRACTION_BEFORE_LOOP 0.8
#define MIN_FOREIGN_FRACTION 0.9
#define MAX_LATER_FRACTION 0.05 // of a start-up function's time, after the cut
#define MIN_SET_UP_FRACTION 0.7
#define MIN_STEADY_OVERLAP 0.5 // between the two halves of the rest

enum { SLICES = 200, MOST_TRACKS = 256, MOST_FUNCTIONS = 256 };

struct timeline {
    struct rule_context *context;
    double slice_ns;
    uint32_t *row_of_function; // 0: too light to have a row
    size_t row_count;
    double (*before)[SLICES + 1]; // by row: the weight before each cut
    int64_t cut_ns;
    struct amount *early; // by node: what came before cut_ns
};

static void timeline_deinit(struct timeline *timeline) {
    free(timeline->row_of_function);
    free(timeline->before);
    free(timeline->early);
}

static function_id activity_of(const struct rule_context *context, node_id node) {
    const struct stack_summary *stack = &context->stacks[node];
    return node_function_id(context, stack->own ?: stack->blamed_frame);
}

static void choose_rows(struct timeline *timeline) {
    const struct rule_context *context = timeline->context;
    size_t count = context->profile->functions.count;
    SCOPED_FREE double *weights = NEW_ARRAY(double, count);
    vector_for_each (leaf, &context->leaves)
        weights[activity_of(context, *leaf)] += stack_self(context->selection, *leaf).weight;
    timeline->row_of_function = NEW_ARRAY(uint32_t, count);
    timeline->row_count = 1;
    for (function_id id = 0; id < count && timeline->row_count < MOST_FUNCTIONS; id++)
        if (weights[id] * MOST_FUNCTIONS > context->notable_of)
            timeline->row_of_function[id] = timeline->row_count++;
    timeline->before = allocate_array(timeline->row_count, sizeof *timeline->before);
}

static void add_to_slice(const struct sample *sample, void *data) {
    struct timeline *timeline = data;
    double slice = fmin(fmax(sample->time_ns / timeline->slice_ns, 0), SLICES - 1);
    uint32_t row = timeline->row_of_function[activity_of(timeline->context, sample->node)];
    if (sample->state == STATE_RUNNING && !sample->is_remainder)
        timeline->before[row][(size_t)slice + 1] += sample->weight;
}

static void add_if_early(const struct sample *sample, void *data) {
    struct timeline *timeline = data;
    if (sample->time_ns < timeline->cut_ns && sample->state == STATE_RUNNING &&
        !sample->is_remainder)
        amount_add(&timeline->early[sample->node], sample_amount(sample));
}

// Of the time between two cuts, the part in functions that hardly run after the second.
static double foreign_fraction(const struct timeline *timeline, size_t from, size_t cut) {
    double all = 0, foreign = 0;
    for (size_t row = 1; row < timeline->row_count; row++) {
        const double *before = timeline->before[row];
        all += before[cut] - before[from];
        if (before[SLICES] - before[cut] <= MAX_LATER_FRACTION * before[SLICES])
            foreign += before[cut] - before[from];
    }
    return all > 0 ? foreign / all : 0;
}

// How alike the two halves after the cut are, from 0 to 1.
static double steadiness(const struct timeline *timeline, size_t cut) {
    size_t middle = (cut + SLICES) / 2;
    double first = 0, second = 0, overlap = 0;
    for (size_t row = 0; row < timeline->row_count; row++) {
        first += timeline->before[row][middle] - timeline->before[row][cut];
        second += timeline->before[row][SLICES] - timeline->before[row][middle];
    }
    for (size_t row = 0; first > 0 && second > 0 && row < timeline->row_count; row++) {
        const double *before = timeline->before[row];
        overlap += fmin((before[middle] - before[cut]) / first,
                        (before[SLICES] - before[middle]) / second);
    }
    return overlap;
}

static bool is_followed_by_loop(const struct timeline *timeline, size_t cut) {
    enum { MIN_FUNCTIONS = 3, MIN_FUNCTION_PCT = 3 };
    size_t middle = (cut + SLICES) / 2, count = 0;
    double rest = 0;
    for (size_t row = 0; row < timeline->row_count; row++)
        rest += timeline->before[row][SLICES] - timeline->before[row][cut];
    for (size_t row = 1; row < timeline->row_count; row++) {
        const double *before = timeline->before[row];
        double lesser_half = fmin(before[middle] - before[cut], before[SLICES] - before[middle]);
        count += 2 * 100 * lesser_half > MIN_FUNCTION_PCT * rest;
    }
    return count >= MIN_FUNCTIONS;
}

// The last cut whose own slice, like all before it, is foreign to the rest; or 0.
static size_t find_cut(const struct timeline *timeline) {
    for (size_t cut = MAX_FRACTION_BEFORE_LOOP * SLICES; cut > 0; cut--)
        if (foreign_fraction(timeline, cut - 1, cut) >= 0.5 &&
            foreign_fraction(timeline, 0, cut) >= MIN_FOREIGN_FRACTION &&
            (cut <= MAX_PHASE_FRACTION * SLICES || is_followed_by_loop(timeline, cut)))
            return steadiness(timeline, cut) >= MIN_STEADY_OVERLAP ? cut : 0;
    return 0;
}

// Being first proves nothing: a calculation may have two stages. Its names have to say set-up.
static bool is_mostly_set_up(const struct rule_context *context, const struct timeline *timeline) {
    static const char *const words[] = {"init",  "setup", "set_up", "start_up", "startup",  "load",
                                        "read_", "_read", "parse",  "prepar",   "configur", "warm"};
    size_t count = context->selection->profile_node_count;
    SCOPED_FREE bool *sets_up = NEW_ARRAY(bool, context->profile->functions.count);
    for (function_id id = 1; id < context->profile->functions.count; id++) {
        const char *name = context->short_names[id];
        // At the start of a word: initialise_grid or Mesh::load, but not finite or overload.
        for (size_t i = 0; i < ARRAY_COUNT(words) && !(context->traits[id] & TRAIT_SUPPORT) &&
                           !string_equals(name, "__init__");
             i++) {
            const char *at = strcasestr(name, words[i]);
            sets_up[id] |= at && (at == name || *at == '_' || strchr("_:.", at[-1]) ||
                                  (*at >= 'A' && *at <= 'Z'));
        }
    }
    SCOPED_FREE bool *is_below = NEW_ARRAY(bool, count);
    double all = 0, setting_up = 0;
    for (node_id node = 1; node < count; node++) {
        is_below[node] =
            is_below[node_parent(context, node)] || sets_up[node_function_id(context, node)];
        double weight = node_unclaimed(context, node) > 0 ? timeline->early[node].weight : 0;
        all += weight;
        setting_up += is_below[node] ? weight : 0;
    }
    return setting_up >= MIN_SET_UP_FRACTION * all;
}

static void report(struct rule_context *context, const struct timeline *timeline) {
    struct amount amount = {0};
    SCOPED_FREE double *weights = NEW_ARRAY(double, context->lines.count);
    vector_for_each (leaf, &context->leaves) {
        if (node_unclaimed(context, *leaf) <= 0)
            continue;
        amount_add(&amount, timeline->early[*leaf]);
        weights[node_own_line(context, *leaf)] += timeline->early[*leaf].weight;
    }
    double seconds = (double)timeline->cut_ns / NS_PER_SECOND;
    if (!context_is_notable(context, amount, MIN_START_UP_PCT) ||
        (selection_is_time(context->selection) &&
         selection_value(context->selection, amount.weight) < MIN_PHASE_SECONDS))
        return;
    double early_weight = 0;
    vector_for_each (leaf, &context->leaves) {
        early_weight += timeline->early[*leaf].weight;
        context_claim(context, *leaf, timeline->early[*leaf]);
    }
    struct finding *finding = context_add_finding(context, amount);
    finding_point_at(finding, context, heaviest_line(context, weights));
    finding->saved_seconds = seconds * amount.weight / early_weight;
    int decimals = seconds < 10 ? 2 : seconds < 100;
    finding->title = context_format(context, "Starting up, in the first %.*f s", decimals, seconds);
    finding->evidence =
        "The code that runs first hardly runs again, and what follows is steady. In "
        "a longer run, this would be a smaller share.";
    finding->advice =
        context_format(context,
                       "see the rest alone with `auger report --time %.*f:`. If your runs are this "
                       "short, save what start-up computes and load it next time.",
                       decimals, seconds);
}

static struct error *evaluate(struct rule_context *context) {
    const struct profile *profile = context->profile;
    const struct filters *filters = context->selection->filters;
    // It reads every sample, which thousands of ranks cannot afford.
    if (!profile_has_times(profile) || profile_end_ns(profile) <= 0 || filters_narrow(filters) ||
        profile->tracks.count > MOST_TRACKS)
        return NULL;
    SCOPED(timeline_deinit)
    struct timeline timeline = {context, (double)profile_end_ns(profile) / SLICES};
    choose_rows(&timeline);
    if (timeline.row_count < 3)
        return NULL;
    TRY(selection_visit_all_samples(context->selection, add_to_slice, &timeline));
    for (size_t row = 0; row < timeline.row_count; row++)
        for (size_t cut = 1; cut <= SLICES; cut++)
            timeline.before[row][cut] += timeline.before[row][cut - 1];
    timeline.cut_ns = llround(find_cut(&timeline) * timeline.slice_ns);
    if (!timeline.cut_ns)
        return NULL;
    timeline.early = NEW_ARRAY(struct amount, context->selection->profile_node_count);
    TRY(selection_visit_all_samples(context->selection, add_if_early, &timeline));
    if (is_mostly_set_up(context, &timeline))
        report(context, &timeline);
    return NULL;
}

const struct rule start_up_rule = {.name = "start-up", .evaluate = evaluate};
