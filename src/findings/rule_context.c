#include "findings/rule.h"

#include "analysis/ranks/ranks.h"
#include "analysis/select/blame.h"
#include "base/wildcards.h"
#include "findings/code.h"
#include "profile/model/facts.h"
#include "profile/model/ownership.h"

#include <math.h>

enum { MIN_SAMPLES = 10, MANY_TICKS = 4 };

static void describe_functions(struct rule_context *context) {
    const struct profile *profile = context->profile;
    context->traits = NEW_ARRAY(uint8_t, profile->functions.count);
    context->short_names = NEW_ARRAY(const char *, profile->functions.count);
    context->plain_names = NEW_ARRAY(const char *, profile->functions.count);
    context->is_explained = NEW_ARRAY(bool, profile->functions.count);
    for (function_id id = 0; id < profile->functions.count; id++) {
        const struct function *function = &profile->functions.items[id];
        const char *name = profile_string(profile, function->name);
        if (function_is_python(profile, function)) {
            bool wraps = name_matches(
                name, NAMES("*<locals>.*", "wrapper", "wrapped", "inner", "public_api"));
            context->traits[id] = TRAIT_PYTHON | (wraps ? TRAIT_WRAPPER : 0);
            name = strrchr(name, '.') ? strrchr(name, '.') + 1 : name;
        } else if (function->flags & FUNCTION_INTERPRETER) {
            context->traits[id] = TRAIT_INTERPRETER | TRAIT_SUPPORT;
            context->has_interpreter_frames = true;
        } else if (function_serves_caller(context->selection, id)) {
            context->traits[id] = TRAIT_SUPPORT;
        }
        context->traits[id] |= function->flags & FUNCTION_UNNAMED ? TRAIT_UNNAMED : 0;
        context->short_names[id] = name;
    }
}

static void add_running(const struct track_sum *sum, void *unclaimed) {
    if (sum->state == STATE_RUNNING)
        amount_add((struct amount *)unclaimed + sum->node, sum->amount);
}

// Ten threads that wait for a busy one make its work a tenth of their time, but no less of the run.
static double computing_or_elapsed_ns(const struct rule_context *context) {
    double computing_ns = 0;
    vector_for_each (leaf, &context->leaves)
        computing_ns += node_unclaimed(context, *leaf);
    double elapsed_ns = run_sampled_seconds(context->profile) * NS_PER_SECOND;
    return isnan(elapsed_ns) ? INFINITY
                             : fmax(computing_ns, elapsed_ns / run_stretch(context->profile));
}

static struct error *gather_running_time(struct rule_context *context) {
    struct selection *selection = context->selection;
    size_t count = selection->profile_node_count;
    context->unclaimed = NEW_ARRAY(struct amount, count);
    context->claimants = NEW_ARRAY(uint32_t, count);
    bool has_waiting = selection->self_waiting.amounts.count;
    if (has_waiting)
        TRY(selection_visit_all_sums(selection, add_running, context->unclaimed));
    else
        for (node_id node = 0; node < count; node++)
            context->unclaimed[node] = stack_self(selection, node);
    for (node_id node = 1; node < count; node++)
        if (context->unclaimed[node].weight > 0)
            vector_push(&context->leaves, node);
    if (has_waiting)
        context->notable_of = fmin(context->notable_of, computing_or_elapsed_ns(context));
    return NULL;
}

// C++ copies and destroys members in functions that nobody wrote, which DWARF puts on the line of
// their class. Their work is that of the line that makes the copy.
static bool is_implicit(struct rule_context *context, const struct frame *frame) {
    const char *name = context->short_names[frame->function], *member = strrchr(name, ':');
    if (!member || frame->line != context->profile->functions.items[frame->function].line)
        return false;
    member += 1 + (member[1] == '~');
    const char *line = source_line(&context->sources, frame->file, frame->line);
    return line && !strchr(line, '(') &&
           (string_equals(member, "operator=") || strstr(name, member) < member - 1);
}

// Such as operator[] or a getter. The line that uses it says more than its own does.
static bool is_inlined_accessor(struct rule_context *context, const struct frame *frame) {
    enum { MOST_LINES = 3 };
    const struct function *function = &context->profile->functions.items[frame->function];
    if (!frame->inline_depth || frame->line < function->line ||
        frame->line > function->line + MOST_LINES)
        return false;
    struct code_file code = code_file_of(&context->sources, frame->file);
    return code.syntax == SYNTAX_C && code_has_line(code, frame->line) &&
           !code_loop_around(code, frame->line).first &&
           (strstr(context->short_names[frame->function], "operator") ||
            strchr(context->short_names[frame->function], ':') ||
            strstr(profile_string(context->profile, frame->file), ".h"));
}

// Returns each frame's index in `lines`, or 0 if it is not the user's, for the caller to free.
static uint32_t *list_own_lines(struct rule_context *context) {
    const struct profile *profile = context->profile;
    uint32_t *line_of_frame = NEW_ARRAY(uint32_t, profile->frames.count);
    vector_resize(&context->lines, 1);
    SCOPED(id_map_deinit) struct id_map index = {0};
    for (frame_id id = 1; id < profile->frames.count; id++) {
        const struct frame *frame = &profile->frames.items[id];
        uint64_t key = key_of_pair(frame->function, frame->line);
        if (context->selection->layers[frame->function] != LAYER_USER ||
            is_implicit(context, frame) || is_inlined_accessor(context, frame) ||
            id_map_get(&index, key, &line_of_frame[id]))
            continue;
        id_map_set(&index, key, line_of_frame[id] = context->lines.count);
        vector_push(&context->lines, (struct own_line){frame->function, frame->file, frame->line});
    }
    return line_of_frame;
}

static double view_weight_of(const struct selection *selection, node_id node) {
    view_id view = node ? selection->view_of_node[node] : NOT_IN_VIEW;
    return view == NOT_IN_VIEW ? 0 : view_total(selection, view).weight;
}

// The function that the user meant is the first in Python, past any dispatcher or decorator.
static bool is_better_callee(const struct rule_context *context, node_id called,
                             function_id function) {
    uint8_t traits = context->traits[function];
    if (traits & TRAIT_INTERPRETER || context->selection->layers[function] == LAYER_USER)
        return false;
    return !called || (traits & TRAIT_PYTHON && (!node_has_trait(context, called, TRAIT_PYTHON) ||
                                                 node_has_trait(context, called, TRAIT_WRAPPER)));
}

static void summarise_stacks(struct rule_context *context) {
    const struct selection *selection = context->selection;
    SCOPED_FREE uint32_t *line_of_frame = list_own_lines(context);
    context->stacks = NEW_ARRAY(struct stack_summary, selection->profile_node_count);
    context->function_of_node = NEW_ARRAY(function_id, selection->profile_node_count);
    for (node_id node = 1; node < selection->profile_node_count; node++) {
        struct stack_summary stack = context->stacks[node_parent(context, node)];
        function_id function = profile_node_frame(context->profile, node)->function;
        uint8_t traits = context->traits[function];
        uint32_t own_line = line_of_frame[context->profile->nodes.items[node].frame];
        if (own_line) {
            stack.own = node;
            stack.called = 0;
            stack.own_line = own_line;
            struct own_line *line = &context->lines.items[stack.own_line];
            if (view_weight_of(selection, node) > view_weight_of(selection, line->node))
                line->node = node;
        } else if (stack.own && is_better_callee(context, stack.called, function)) {
            stack.called = node;
        }
        if (traits & TRAIT_PYTHON)
            stack.python = node;
        if (!(traits & TRAIT_SUPPORT))
            stack.blamed_frame = node;
        context->stacks[node] = stack;
        context->function_of_node[node] = function;
    }
}

struct error *rule_context_init(struct rule_context *context, struct selection *selection,
                                struct findings *findings) {
    *context = (struct rule_context){.selection = selection,
                                     .profile = selection->profile,
                                     .findings = findings,
                                     .notable_of = selection->total.weight,
                                     .sources = {selection->profile}};
    describe_functions(context);
    if (selection->is_estimated)
        return NULL;
    summarise_stacks(context);
    context->idle = selection_idle_stacks(selection);
    return gather_running_time(context);
}

void rule_context_deinit(struct rule_context *context) {
    if (context->code)
        hot_code_deinit(context->code);
    free(context->code);
    vector_deinit(&context->imports);
    free(context->plain_names);
    free(context->is_explained);
    source_text_deinit(&context->sources);
    if (context->ranks)
        ranks_deinit(context->ranks);
    free(context->ranks);
    free(context->traits);
    free(context->short_names);
    free(context->stacks);
    free(context->unclaimed);
    free(context->claimants);
    free(context->function_of_node);
    vector_deinit(&context->leaves);
    vector_deinit(&context->lines);
}

bool context_is_notable(const struct rule_context *context, struct amount amount, double min_pct) {
    const struct selection *selection = context->selection;
    double samples = selection->sample_counts_known              ? (double)amount.samples
                     : selection_unit(selection) == UNIT_SAMPLES ? amount.weight
                                                                 : INFINITY;
    // One long system call gives one sample, which stands for all the ticks that fell in it.
    double rate_hz = fmin(profile_fact_number(context->profile, FACT_RATE_HZ),
                          profile_fact_number(context->profile, FACT_TICK_HZ));
    if (selection_is_time(selection) && amount.samples)
        samples = fmax(samples, selection_value(selection, amount.weight) * rate_hz / MANY_TICKS);
    // A large block is one sample, and no matter of chance.
    if ((KIND(selection_kind(selection)) & KINDS_OF_MEMORY) && amount.weight_squares > 0)
        samples = fmax(samples, amount.weight * amount.weight / amount.weight_squares);
    return amount.weight > 0 && 100 * amount.weight >= min_pct * context->notable_of &&
           samples >= MIN_SAMPLES;
}

bool context_has_room_for(const struct rule_context *context, struct amount amount) {
    double claimed = amount.weight;
    vector_for_each (finding, &context->findings->list)
        claimed += finding->overlaps ? 0 : finding->amount.weight;
    return claimed <= context->selection->total.weight * 1.001;
}

bool function_is_surely_own(const struct rule_context *context, function_id id) {
    const char *file = profile_string(context->profile, context->profile->functions.items[id].file);
    return context->selection->layers[id] == LAYER_USER &&
           (!context->selection->is_estimated || strchr(file, '/'));
}

struct finding *context_add_finding(struct rule_context *context, struct amount amount) {
    vector_push(&context->findings->list,
                (struct finding){.rule = context->rule->name,
                                 .remedy = "",
                                 .title = "",
                                 .evidence = "",
                                 .advice = "",
                                 .source = "",
                                 .relation = "",
                                 .amount = amount,
                                 .share = share_of(context->selection, amount),
                                 .saved_seconds = NAN,
                                 .best_speedup = NAN});
    return vector_last(&context->findings->list);
}

void context_drop_finding(struct rule_context *context) {
    vector_for_each (leaf, &context->leaves)
        if (context->claimants[*leaf] == context->findings->list.count)
            context->claimants[*leaf] = 0;
    context->findings->list.count--;
}

void finding_point_at(struct finding *finding, const struct rule_context *context, node_id node) {
    const struct frame *frame = profile_node_frame(context->profile, context->stacks[node].own);
    finding->function = frame->function;
    finding->file = frame->file;
    finding->line = frame->line;
}

void place_list_add(place_list *places, struct place place) {
    vector_for_each (known, places)
        if (known->function == place.function && known->line == place.line) {
            known->weight += place.weight;
            return;
        }
    vector_push(places, place);
}

static int compare_places(const void *left, const void *right) {
    const struct place *a = left, *b = right;
    return COMPARE(b->weight, a->weight) ?: COMPARE(a->line, b->line);
}

void place_list_sort(place_list *places) {
    vector_sort(places, compare_places);
}

void finding_set_places(struct finding *finding, struct rule_context *context, place_list *places) {
    place_list_sort(places);
    size_t size = places->count * sizeof *places->items;
    finding->places =
        size ? memcpy(arena_allocate(&context->findings->strings, size), places->items, size)
             : NULL;
    finding->place_count = places->count;
}

const char *context_format(struct rule_context *context, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    SCOPED_FREE char *string = string_vformat(format, arguments);
    va_end(arguments);
    return arena_copy(&context->findings->strings, string, strlen(string));
}

struct amount context_claim(struct rule_context *context, node_id node, struct amount amount) {
    struct amount *left = &context->unclaimed[node];
    struct amount taken = {fmin(amount.weight, left->weight),
                           fmin(amount.weight_squares, left->weight_squares),
                           MIN(amount.samples, left->samples)};
    left->weight -= taken.weight;
    left->weight_squares -= taken.weight_squares;
    left->samples -= taken.samples;
    return taken;
}
