// Not a diagnosis: where the time goes that no rule or entry has taken. The calls of
// one library function on several lines stand together. Then a line that hands its work to a
// library or to one large operation stands alone, and the rest goes by function.
#include "analysis/select/names.h"
#include "analysis/tables/expressions.h"
#include "analysis/tables/rows.h"
#include "base/wildcards.h"
#include "findings/candidates.h"
#include "findings/sites/calls.h"
#include "findings/sites/counter_words.h"
#include "findings/sites/evidence.h"
#include "findings/sites/frames.h"
#include "findings/sites/loop_words.h"
#include "findings/sites/steps.h"
#include "profile/model/roles.h"

#define MIN_HOTSPOT_PCT 5.0
// One site, or one library function, speaks for a hot spot if it holds this much of it.
#define MIN_CHIEF_FRACTION 0.5
#define MIN_UNDERLINED_FRACTION 0.25
#define MIN_NAMED_PCT 0.2
#define MIN_KERNEL_FRACTION 0.3
#define MIN_NARROW_PCT 30.0

// A name that a user could look up: no stub or inner helper, and to Python no native function.
static bool is_public(struct rule_context *context, function_id function, bool is_for_python) {
    return !(context->traits[function] & TRAIT_UNNAMED) &&
           (context->traits[function] & TRAIT_PYTHON || !is_for_python) &&
           context->selection->layers[function] != LAYER_OTHER &&
           !name_matches(plain_function_name(context, function),
                         NAMES("_*", "*._*", "*::_*", "*<*", "*wrapper*", "boost::*", "\\[*"));
}

// Of the functions that fit, the one that is the innermost for most time; or 0.
static function_id commonest_innermost(const struct rule_context *context, const struct site *site,
                                       const bool *fits) {
    enum { MOST_FRAMES = 200 };
    SCOPED_FREE double *weights = NEW_ARRAY(double, context->profile->functions.count);
    vector_for_each (stack, &site->stacks) {
        node_id node = stack->leaf;
        for (int i = 0;
             i < MOST_FRAMES && node != stack->own && !fits[node_function_id(context, node)]; i++)
            node = node_parent(context, node);
        if (fits[node_function_id(context, node)])
            weights[node_function_id(context, node)] += node_unclaimed(context, stack->leaf);
    }
    return heaviest_index(weights, context->profile->functions.count);
}

static bool is_method_of(const char *function, const char *class_name) {
    return string_starts_with(function, class_name) && function[strlen(class_name)] == '.';
}

// The innermost public function that holds half of the site; below code without a name, the
// outermost. The insides of MPI and of the C library mean nothing to their users.
static function_id chief_below(struct rule_context *context, struct site *site, double *fraction) {
    SCOPED_FREE double *fractions = site_fractions_below(context, site);
    bool is_nameless = context->traits[site->called] & TRAIT_UNNAMED,
         is_for_python = context->traits[site->function ?: site->called] & TRAIT_PYTHON;
    SCOPED_FREE bool *fits = NEW_ARRAY(bool, context->profile->functions.count);
    for (function_id id = 1; id < context->profile->functions.count; id++)
        fits[id] = fractions[id] > MIN_CHIEF_FRACTION &&
                   (is_nameless || !(context->traits[id] & TRAIT_SUPPORT)) &&
                   is_public(context, id, is_for_python);
    function_id chief = 0;
    if (is_nameless) {
        for (function_id id = 1; id < context->profile->functions.count; id++)
            chief = fits[id] && (!chief || fractions[id] > fractions[chief]) ? id : chief;
    } else {
        chief = commonest_innermost(context, site, fits);
    }
    *fraction = fractions[chief];
    const char *call = site_evidence(context, site)->call;
    bool repeats_call =
        call && (string_ends_with(call, name_without_scope(plain_function_name(context, chief))) ||
                 is_method_of(plain_function_name(context, chief), name_without_scope(call)));
    return chief == site->called || repeats_call ||
                   function_roles(context->profile, site->called) & ROLE_MPI_CALL
               ? 0
               : chief;
}

static const char *title_of_work(struct rule_context *context, function_id function) {
    const char *name =
        name_of_function(context->profile, function_as_written(context->profile, function));
    int length = (int)strcspn(name, ".");
    if (length && (function_roles(context->profile, function) & ROLE_PARALLEL_REGION))
        return context_format(context, "Work in an OpenMP region of %.*s", length, name);
    if (string_equals(name, "<module>"))
        return "Other work in the top-level code";
    if (function_roles(context->profile, function) & (ROLE_LIBC | ROLE_MATH))
        name = plain_function_name(context, function);
    return context_format(context, "Work in %s", name);
}

static const char *evidence_of(struct rule_context *context, const site_list *group,
                               double weight) {
    double in_kernel = 0, in_faults = 0, fraction = 0;
    vector_for_each (site, group)
        vector_for_each (stack, &(*site)->stacks) {
            const char *call = system_call_of(context, stack->leaf);
            in_kernel += call ? node_unclaimed(context, stack->leaf) : 0;
            in_faults +=
                call && string_equals(call, PAGE_FAULT) ? node_unclaimed(context, stack->leaf) : 0;
        }
    if (in_kernel >= MIN_KERNEL_FRACTION * weight &&
        running_frame(context, group->items[0]->stacks.items[0].leaf))
        return context_format(context, "%.0f %% of it is the operating system's work%s.",
                              100 * in_kernel / weight,
                              in_faults > in_kernel / 2 ? ", providing fresh memory" : "");
    struct site *site = group->items[0];
    function_id below = site->called ? chief_below(context, site, &fraction) : 0;
    fraction *= site->amount.weight / weight;
    return fraction < MIN_CHIEF_FRACTION || !below
               ? ""
               : context_format(context, "%.0f %% of it is in %s.", 100 * fraction,
                                plain_function_name(context, below));
}

static bool mostly_spins(const struct rule_context *context, const struct site *site) {
    double spinning = 0;
    vector_for_each (stack, &site->stacks)
        if (context->idle[stack->leaf].spin)
            spinning += stack_self(context->selection, stack->leaf).weight;
    return spinning > MIN_CHIEF_FRACTION * site->amount.weight;
}

// The group's heaviest site stands first.
static struct finding *emit_group(struct rule_context *context, const site_list *group) {
    SCOPED_CANDIDATES candidates = {0};
    vector_for_each (site, group)
        vector_for_each (stack, &(*site)->stacks)
            candidates_add(context, &candidates, stack->leaf, stack->own, "");
    struct amount amount = candidates_amount(context, &candidates);
    if (!context_is_notable(context, amount, MIN_HOTSPOT_PCT))
        return NULL;
    const char *evidence = evidence_of(context, group, amount.weight);
    const struct site *chief = group->items[0];
    struct loop_words loops = {0};
    evidence = describe_counters(context, &candidates) ?: evidence;
    if (!*evidence && !context->stacks[chief->stacks.items->leaf].python &&
        !mostly_spins(context, chief))
        loops = describe_loops(context, &candidates);
    struct finding *finding = emit_finding(context, &candidates, MIN_HOTSPOT_PCT);
    finding->evidence = loops.evidence ?: evidence;
    // The catalogue speaks to those who compile the code themselves.
    if (loops.is_narrow && !chief->function && finding->share.pct >= MIN_NARROW_PCT)
        finding->advice = "this program was built for any x86-64. Install a build for AVX2 or "
                          "later, or compile it for this machine.";
    finding->is_hotspot = true;
    finding->gain = GAIN_UNKNOWN;
    finding->title = title_of_work(context, finding->function);
    vector_for_each (site, group) {
        (*site)->is_claimed = true;
        bool stands_out = (*site)->amount.weight >= MIN_UNDERLINED_FRACTION * amount.weight ||
                          !site_is_step(context, *site);
        if ((*site)->line == finding->line && !finding->expression && stands_out)
            finding->expression = (*site)->expression;
    }
    return finding;
}

static bool hands_work_over(struct rule_context *context, struct site *site) {
    if (context->traits[site->function] & TRAIT_PYTHON)
        return (site->called || site->expression) && !site_is_step(context, site);
    // What the compiler has inlined is part of the user's own loop.
    node_id called = context->stacks[site->stacks.items[0].leaf].called;
    return site->called && !profile_node_frame(context->profile, called)->inline_depth;
}

// NULL unless it is known what the operation works on.
static const char *title_of_operation(struct rule_context *context, struct site *site) {
    const struct expression *expression = site->expression;
    static const char *const verbs[OPERATION_COUNT] = {
        [OPERATION_BINARY] = "Arithmetic on",  [OPERATION_IN_PLACE] = "Arithmetic on",
        [OPERATION_UNARY] = "Arithmetic on",   [OPERATION_COMPARE] = "Comparing",
        [OPERATION_CONTAINS] = "Searching",    [OPERATION_GET_ITEM] = "Selecting from",
        [OPERATION_SET_ITEM] = "Writing into", [OPERATION_ITERATE] = "Going through"};
    if (!expression || !expression->operand_count || !verbs[expression->operation])
        return NULL;
    const struct operand *operands = profile_operands(context->profile, expression),
                         *chief = operands;
    bool indexes =
        expression->operation == OPERATION_GET_ITEM || expression->operation == OPERATION_SET_ITEM;
    for (size_t i = 1; i < expression->operand_count && !indexes; i++)
        chief = operands[i].length > chief->length ? &operands[i] : chief;
    SCOPED_TEXT noun = {0};
    operand_append_words(&noun, context->profile,
                         &(struct operand){.type = chief->type, .length = UNKNOWN_COUNT});
    // What stands behind table.loc has a name that only its library knows.
    if (strstr(text_string(&noun), " _")) {
        text_truncate(&noun, 0);
        text_append(&noun, (indexes ? site_evidence(context, site)->receiver : NULL) ?: "");
    }
    bool builds = (expression->operation == OPERATION_BINARY ||
                   expression->operation == OPERATION_IN_PLACE) &&
                  name_matches(profile_string(context->profile, chief->type),
                               NAMES("list", "tuple", "str", "bytes", "set"));
    return noun.length
               ? context_format(context, "%s %s",
                                builds ? "Building" : verbs[expression->operation], noun.bytes)
               : NULL;
}

// A forked worker keeps the stack of the call that started it.
static bool is_in_workers(const struct rule_context *context, const struct site *site) {
    SCOPED_FREE double *fractions = site_fractions_below(context, site);
    for (function_id id = 1; id < context->profile->functions.count; id++)
        if (fractions[id] > MIN_CHIEF_FRACTION && context->traits[id] & TRAIT_PYTHON &&
            function_roles(context->profile, id) & ROLE_LAUNCHES_TASK)
            return true;
    return false;
}

static void title_line(struct rule_context *context, struct finding *finding, struct site *chief) {
    const char *call = site_evidence(context, chief)->call;
    if (!call)
        finding->title = title_of_operation(context, chief) ?: finding->title;
    else if (chief->amount.weight >= MIN_CHIEF_FRACTION * finding->amount.weight)
        finding->title = context_format(context, "Time in %s", call);
    else
        finding->title = context_format(context, "Time in %s, and the rest of its line", call);
}

static void title_installed(struct rule_context *context, struct finding *finding, function_id id) {
    const struct function *function = &context->profile->functions.items[id];
    if (context->selection->layers[id] == LAYER_COLLECTION && context->has_interpreter_frames) {
        finding->title = "Python cleaning up its objects at exit";
        finding->evidence = "The collector ran with none of your code on the stack.";
        finding->is_aside = true;
        return;
    }
    finding->title = title_of_work(context, id);
    finding->function = id;
    finding->file = function->file;
    finding->line = function->line;
}

// In the order in which they take sites.
enum site_grouping { BY_CALL_NAME, BY_HANDING_LINE, BY_OWN_FUNCTION, SITE_GROUPING_COUNT };

// 0 for none.
static uint32_t group_of(struct rule_context *context, struct site *site,
                         enum site_grouping grouping, struct string_pool *calls) {
    if (site->is_claimed || !site->function)
        return 0;
    if (grouping == BY_OWN_FUNCTION)
        return function_as_written(context->profile, site->function);
    if (!hands_work_over(context, site))
        return 0;
    if (grouping == BY_HANDING_LINE)
        return node_own_line(context, site->node);
    const char *call = 100 * site->amount.weight < MIN_NAMED_PCT * context->notable_of
                           ? NULL
                           : site_evidence(context, site)->call;
    // The methods of two classes may have one name.
    SCOPED_FREE char *key = call ? string_format("%s %u", call, site->called) : NULL;
    return string_pool_intern(calls, key);
}

static void emit_groups(struct rule_context *context, struct sites *sites,
                        enum site_grouping grouping) {
    SCOPED(string_pool_deinit) struct string_pool calls = {0};
    SCOPED_FREE uint32_t *groups = NEW_ARRAY(uint32_t, sites->list.count);
    SCOPED_VECTOR(double) weights = {0};
    for (size_t i = 0; i < sites->list.count; i++) {
        groups[i] = group_of(context, &sites->list.items[i], grouping, &calls);
        vector_resize(&weights, MAX(weights.count, groups[i] + 1));
        weights.items[groups[i]] += sites->list.items[i].amount.weight;
    }
    for (uint32_t id = 1; id < weights.count; id++) {
        if (100 * weights.items[id] < MIN_HOTSPOT_PCT * context->notable_of)
            continue;
        SCOPED_LIST(site_list) group = {0};
        for (size_t i = 0; i < sites->list.count; i++)
            if (groups[i] == id)
                vector_push(&group, &sites->list.items[i]);
        if (grouping == BY_CALL_NAME && group.items[0]->line == (*vector_last(&group))->line)
            continue;
        const char *call =
            grouping == BY_OWN_FUNCTION ? NULL : site_evidence(context, group.items[0])->call;
        bool starts_workers = call && is_in_workers(context, group.items[0]);
        struct finding *finding = emit_group(context, &group);
        if (!finding)
            continue;
        if (call && mostly_spins(context, group.items[0]) &&
            function_roles(context->profile, group.items[0]->called) & ROLE_OPENMP)
            finding->title = "Waiting for the other threads of an OpenMP region";
        else if (starts_workers)
            finding->title = context_format(context, "Work in the processes that %s started", call);
        else if (grouping == BY_HANDING_LINE)
            title_line(context, finding, group.items[0]);
        else if (grouping == BY_CALL_NAME)
            finding->title = context_format(context, "Time in %s", call);
    }
}

static struct error *evaluate(struct rule_context *context) {
    // Unlike a finding, a hot spot has nothing to offer but its share.
    context->notable_of = context->selection->total.weight;
    SCOPED_SITES sites = {0};
    sites_divide(context, &sites);
    for (int grouping = 0; grouping < SITE_GROUPING_COUNT; grouping++)
        emit_groups(context, &sites, grouping);
    // Stacks with none of the user's code: a library's own threads, or a program that is installed.
    vector_for_each (site, &sites.list) {
        if (site->function || !site->called || context->traits[site->called] & TRAIT_INTERPRETER)
            continue;
        struct finding *finding = emit_group(context, &(site_list){(struct site *[]){site}, 1});
        if (finding)
            title_installed(context, finding, site->called);
        // Too little for the rule on spinning, as when OpenBLAS loads.
        if (finding && mostly_spins(context, site) && selection_is_time(context->selection)) {
            finding->title = "A library's idle threads spinning";
            finding->evidence = "They wait for work, and compute nothing.";
            finding->is_aside = true;
        }
    }
    return NULL;
}

// A table cannot tell whether a library function's time lies within a finding's.
static struct error *evaluate_table(struct rule_context *context) {
    double claimed = 0;
    vector_for_each (finding, &context->findings->list)
        claimed += finding->overlaps ? 0 : finding->amount.weight;
    SCOPED_ROWS rows = {0};
    rows_of_functions(context->selection, &rows);
    rows_sort(&rows, ORDER_SELF);
    vector_for_each (row, &rows.list) {
        if (context->is_explained[row->function] ||
            !context_is_notable(context, row->self, MIN_HOTSPOT_PCT))
            continue;
        bool is_apart =
            !claimed ||
            ((function_is_surely_own(context, row->function) || row->self.weight > claimed) &&
             context_has_room_for(context, row->self));
        struct finding *finding = context_add_finding(context, row->self);
        title_installed(context, finding, row->function);
        finding->is_hotspot = true;
        finding->gain = GAIN_UNKNOWN;
        finding->overlaps = !is_apart;
    }
    return NULL;
}

const struct rule hotspot_rule = {
    .name = HOTSPOT_RULE, .evaluate = evaluate, .evaluate_table = evaluate_table, .metrics = ~0u};
