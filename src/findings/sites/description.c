#include "findings/sites/description.h"

#include "analysis/tables/expressions.h"
#include "findings/patterns.h"
#include "findings/sites/calls.h"
#include "findings/sites/frames.h"
#include "findings/sites/loops.h"
#include "findings/sites/operands.h"
#include "findings/sites/steps.h"
#include "findings/sites/transfers.h"

#define MIN_DESCRIBED_PCT 1.0
#define MIN_FRAME_PCT 10.0
enum { MOST_FRAMES = 16 };

static void append_line(struct text *text, const char *key, const char *value) {
    if (value && *value)
        text_printf(text, "%s: %s\n", key, value);
}

static void append_operand(struct text *text, const struct profile *profile,
                           const struct operand *operand, int position) {
    text_printf(text, "operand %d: %s", position,
                operand->type ? profile_string(profile, operand->type) : "*");
    if (operand->length != UNKNOWN_COUNT)
        text_printf(text, " size=%lld", (long long)operand->length);
    if (operand->dimension_count)
        text_printf(text, " ndim=%d rows=%lld", operand->dimension_count,
                    (long long)operand->shape[0]);
    if (operand->item_type)
        text_printf(text, " dtype=%s", profile_string(profile, operand->item_type));
    for (int i = 0; operand_quality_words[i]; i++)
        if (operand_has_quality(operand, i))
            text_printf(text, " %s", operand_quality_words[i]);
    text_append(text, "\n");
}

static void append_expression(struct text *text, const struct profile *profile,
                              const struct expression *expression) {
    append_line(text, "operation", operation_key(expression->operation));
    append_line(text, "operator", profile_string(profile, expression->symbol));
    int position = 0;
    for (size_t i = 0; i < expression->operand_count; i++)
        if (profile_operands(profile, expression)[i].role != OPERAND_CALLEE)
            append_operand(text, profile, &profile_operands(profile, expression)[i], ++position);
}

static double *fractions_running(const struct rule_context *context, const struct site *site) {
    double *fractions = NEW_ARRAY(double, context->profile->functions.count);
    vector_for_each (stack, &site->stacks)
        fractions[node_function_id(context, running_frame(context, stack->leaf))] +=
            node_unclaimed(context, stack->leaf) / site->amount.weight;
    return fractions;
}

static void append_frames(struct text *text, struct rule_context *context, const struct site *site,
                          bool only_innermost) {
    size_t count = context->profile->functions.count;
    SCOPED_FREE double *weights =
        only_innermost ? fractions_running(context, site) : site_fractions_below(context, site);
    for (int i = 0; i < MOST_FRAMES; i++) {
        function_id id = heaviest_index(weights, count);
        if (!id || 100 * weights[id] < MIN_FRAME_PCT)
            break;
        const struct function *function = &context->profile->functions.items[id];
        const char *place = context->traits[id] & TRAIT_PYTHON
                                ? path_for_people(profile_string(context->profile, function->file))
                                : function_module_name(context->profile, function);
        text_printf(text, "%s: %s%s%s =%.0f%%\n", only_innermost ? "innermost" : "below",
                    plain_function_name(context, id), *place ? "@" : "", place, 100 * weights[id]);
        weights[id] = 0;
    }
}

static void append_site(struct text *text, struct rule_context *context, struct site *site) {
    const struct site_evidence *evidence = site_evidence(context, site);
    text_printf(text, "%s# %.1f %%  %s, %s:%u%s\n", text->length ? "\n" : "",
                100 * site->amount.weight / context->notable_of,
                name_of_function(context->profile, site->function ?: site->called),
                path_base_name(profile_string(context->profile, site->file)), site->line,
                site->has_callbacks ? ", with its callbacks" : "");
    append_line(text, "language",
                evidence->languages ? language_words[__builtin_ctz(evidence->languages)] : NULL);
    append_line(text, "line", evidence->statement);
    append_line(text, "expression",
                evidence->expression == evidence->statement ? NULL : evidence->expression);
    if (site->expression)
        append_expression(text, context->profile, site->expression);
    for (const char *const *name = evidence->call_names; *name; name++)
        text_printf(text, "%s%s%s", name == evidence->call_names ? "call: " : ", ", *name,
                    name[1] ? "" : "\n");
    append_line(text, "step", site_is_step(context, site) ? "yes" : "no");
    append_line(text, "repeated", (const char *[]){"no", "yes", NULL}[evidence->is_repeated]);
    if (evidence->loop_depth > 0)
        text_printf(text, "loops: =%d\n", evidence->loop_depth);
    append_line(text, "recursion",
                evidence->recursion ? recursion_words[evidence->recursion] : NULL);
    uint32_t qualities = site_loop_qualities(context, site);
    for (int i = 0; i < LOOP_QUALITY_COUNT; i++)
        append_line(text, "loop", qualities >> i & 1 ? loop_quality_words[i] : NULL);
    double request_bytes = transfers_of_site(context, site).request_bytes;
    if (request_bytes > 0)
        text_printf(text, "request: =%.0f\n", request_bytes);
    append_frames(text, context, site, false);
    append_frames(text, context, site, true);
}

// Whether a library, and not the site itself, calls the user's code below it.
static bool is_called_back(const struct rule_context *context, const struct site *site) {
    vector_for_each (stack, &site->stacks)
        if (context->stacks[stack->leaf].own != stack->own)
            return site->called != 0;
    return false;
}

struct error *describe_sites(struct selection *selection, size_t limit, struct text *text) {
    SCOPED_FINDINGS findings = {0};
    SCOPED(rule_context_deinit) struct rule_context context;
    TRY(rule_context_init(&context, selection, &findings));
    SCOPED_SITES sites = {0};
    sites_divide(&context, &sites);
    sites_add_calling(&context, &sites);
    size_t count = 0;
    vector_for_each (site, &sites.list)
        if (100 * site->amount.weight >= MIN_DESCRIBED_PCT * context.notable_of &&
            (!limit || count++ < limit))
            append_site(text, &context, site);
    vector_for_each (site, &sites.calling)
        if (is_called_back(&context, site) && (!limit || count++ < 2 * limit))
            append_site(text, &context, site);
    return NULL;
}
