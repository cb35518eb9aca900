#include "findings/sites/surroundings.h"

#include "findings/sites/calls.h"
#include "findings/sites/evidence.h"
#include "findings/sites/steps.h"
#include "profile/model/ownership.h"

// Of all that they would take along. Less than this is not the cause of it.
#define MIN_FITTING_FRACTION 0.25
enum { MOST_STACKS_ASKED = 32 };

static enum nest_level level_of(enum inclusion includes) {
    return includes == INCLUDES_INNERMOST_LOOP ? INNERMOST_LOOP : OUTERMOST_LOOP;
}

// Marks the site's function, or the loops that repeat it: a function may be called from several.
static void mark_around(struct rule_context *context, const struct site *site,
                        enum inclusion includes, struct id_map *marked) {
    if (includes == INCLUDES_FUNCTION || !site->evidence->loop.first)
        id_map_set(marked, site->function, 1);
    for (size_t i = 0; includes != INCLUDES_FUNCTION && i < site->stacks.count;
         i += 1 + site->stacks.count / MOST_STACKS_ASKED) {
        uint64_t loop = repeating_loop(context, site->stacks.items[i].own, level_of(includes));
        if (loop)
            id_map_set(marked, loop, 1);
    }
}

static bool is_marked(struct rule_context *context, const struct site *site,
                      enum inclusion includes, const struct id_map *marked) {
    uint32_t unused;
    bool has_own_loop = site->expression && site->expression->loop_depth;
    if (!(includes == INCLUDES_INNERMOST_LOOP && has_own_loop) &&
        id_map_get(marked, site->function, &unused))
        return true;
    return includes != INCLUDES_FUNCTION &&
           id_map_get(marked, repeating_loop(context, site->node, level_of(includes)), &unused);
}

static bool is_in_statement(const struct site *site, uint32_t line) {
    return line == site->line || (line >= site->evidence->statement_lines.first &&
                                  line <= site->evidence->statement_lines.last);
}

// An operator beside a fitting one, as in the rest of a formula, has the same cause. A call may
// not, nor a library's iterator.
static bool shares_statement(const struct rule_context *context, struct site *const *fitting,
                             size_t count, const struct site *site) {
    if (site->expression && site->expression->operation == OPERATION_ITERATE &&
        context->traits[site->called] & TRAIT_PYTHON)
        return false;
    for (size_t i = 0;
         i < count && site->expression && site->expression->operation != OPERATION_CALL; i++)
        if (fitting[i]->function == site->function && is_in_statement(fitting[i], site->line))
            return true;
    return false;
}

static const char *called_package(const struct profile *profile, const struct site *site,
                                  size_t *length) {
    return python_package_of(profile_string(profile, profile->functions.items[site->called].file),
                             length);
}

static bool calls_same_package(const struct profile *profile, const struct site *a,
                               const struct site *b) {
    size_t a_length, b_length;
    const char *a_name = called_package(profile, a, &a_length),
               *b_name = called_package(profile, b, &b_length);
    return a_length && a_length == b_length && memcmp(a_name, b_name, a_length) == 0;
}

// However little such a call takes, no remedy for NumPy or for another package does away with it.
static bool calls_other_package(const struct profile *profile, struct site *const *fitting,
                                size_t count, const struct site *site) {
    size_t length;
    const char *package = path_python_package(
        profile_string(profile, profile->functions.items[site->called].file), &length);
    if (!package || string_starts_with(package, "numpy/"))
        return false;
    for (size_t i = 0; i < count; i++)
        if (calls_same_package(profile, fitting[i], site))
            return false;
    return true;
}

// Any loop has these, so they speak neither for nor against a cause.
static bool is_bookkeeping(const struct site *site) {
    uint32_t operations = 1u << OPERATION_OTHER | 1u << OPERATION_VARIABLE | 1u << OPERATION_TEST |
                          1u << OPERATION_ITERATE | 1u << OPERATION_RETURN;
    return site->expression && operations & 1u << site->expression->operation;
}

void include_surroundings(struct rule_context *context, struct sites *sites,
                          enum inclusion includes, site_list *fitting) {
    SCOPED(id_map_deinit) struct id_map marked = {0};
    size_t count = fitting->count;
    double fitting_weight = 0, included_weight = 0;
    vector_for_each (site, fitting) {
        fitting_weight += (*site)->amount.weight;
        mark_around(context, *site, includes, &marked);
    }
    vector_for_each (site, &sites->list) {
        if (!site->function || site->is_claimed || !is_marked(context, site, includes, &marked))
            continue;
        bool goes_along =
            includes == INCLUDES_LIBRARY
                ? calls_same_package(context->profile, fitting->items[0], site)
                : (site_is_step(context, site) &&
                   !calls_other_package(context->profile, fitting->items, count, site)) ||
                      shares_statement(context, fitting->items, count, site);
        if (goes_along) {
            vector_push(fitting, site);
            included_weight += is_bookkeeping(site) ? 0 : site->amount.weight;
        }
    }
    if (fitting_weight < MIN_FITTING_FRACTION * included_weight)
        fitting->count = count;
}
