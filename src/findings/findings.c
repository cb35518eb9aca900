#include "findings/findings.h"

#include "findings/gains.h"
#include "findings/patterns.h"
#include "findings/sites/transfers.h"

// Time goes to the first rule that claims it, so a cause stands before its symptoms: an import
// before the collections that it sets off, a copy before its allocations.
// clang-format off
#define EVERY_RULE(X) \
    X(rank_imbalance) \
    X(slow_host) \
    X(communication_bound) \
    X(device_use) \
    X(waiting_for_device) \
    X(partial_listing) \
    X(racket_nameless_code) \
    X(slow_events) \
    X(lock_contention) \
    X(gil_contention) \
    X(waiting_for_io) \
    X(sleeping) \
    X(idle_workers) \
    X(imports) \
    X(thread_imbalance) \
    X(serial_bottleneck) \
    X(pool_overhead) \
    X(garbage_collection) \
    X(debug_build) \
    X(particular_remedies) \
    X(binding_overhead) \
    X(spin_wait) \
    X(oversubscribed) \
    X(loop_order) \
    X(start_up) \
    X(general_remedies) \
    X(kernel_time) \
    X(pandas_call_counts) \
    X(unnamed_code) \
    X(hotspot)
// clang-format on

#define DECLARE(name) extern const struct rule name##_rule;
#define ADDRESS(name) &name##_rule,
EVERY_RULE(DECLARE)
static const struct rule *const rules[] = {EVERY_RULE(ADDRESS)};

static int compare_findings(const void *left, const void *right) {
    const struct finding *a = left, *b = right;
    return COMPARE(b->share.pct, a->share.pct) ?: strcmp(a->rule, b->rule)
                                               ?: COMPARE(a->function, b->function);
}

// A rule may point at another line than those that it blamed, such as the one that feeds a pool.
static void settle_places(struct rule_context *context, struct finding *finding) {
    for (size_t i = 0; i < finding->place_count; i++)
        if (finding->places[i].file == finding->file && finding->places[i].line == finding->line)
            return;
    struct place only = {finding->function, finding->file, finding->line, finding->amount.weight};
    if (finding->file)
        finding_set_places(finding, context, &(place_list){&only, 1});
}

static struct catalogue built_in_catalogue;

struct error *findings_prepare(void) {
    return built_in_catalogue.remedies.count ? NULL : catalogue_open(NULL, &built_in_catalogue);
}

struct error *findings_collect(struct selection *selection, struct findings *findings) {
    TRY(findings_prepare());
    return findings_collect_with(selection, &built_in_catalogue, findings);
}

struct error *findings_collect_with(struct selection *selection, const struct catalogue *catalogue,
                                    struct findings *findings) {
    if (!(selection->total.weight > 0))
        return NULL;
    SCOPED(rule_context_deinit) struct rule_context context;
    TRY(rule_context_init(&context, selection, findings));
    context.catalogue = catalogue;
    for (size_t i = 0; i < ARRAY_COUNT(rules); i++) {
        const struct rule *rule = context.rule = rules[i];
        __auto_type evaluate = selection->is_estimated ? rule->evaluate_table : rule->evaluate;
        if (evaluate && ((rule->metrics ?: KINDS_OF_COMPUTING) & KIND(selection_kind(selection))))
            TRY(evaluate(&context));
    }
    vector_for_each (finding, &findings->list) {
        settle_places(&context, finding);
        const char *line = source_line(&context.sources, finding->file, finding->line);
        if (line && !*finding->source)
            finding->source = context_format(&context, "%s", line);
    }
    TRY(estimate_gains(&context));
    describe_transfers(&context);
    weigh_tunables(&context);
    vector_sort(&findings->list, compare_findings);
    return NULL;
}

void findings_deinit(struct findings *findings) {
    vector_deinit(&findings->list);
    arena_deinit(&findings->strings);
}
