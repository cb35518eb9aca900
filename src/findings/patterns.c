#include "findings/patterns.h"

enum path_match { PATH_UNTRIED, PATH_HOLDS_PLACE, PATH_LACKS_PLACE };

// Many functions share a path, so the answers are kept in `tried`, by string_id.
static bool holds_place(const struct profile *profile, string_id path, const char *place,
                        uint8_t *tried) {
    if (tried[path] == PATH_UNTRIED)
        tried[path] =
            strstr(profile_string(profile, path), place) ? PATH_HOLDS_PLACE : PATH_LACKS_PLACE;
    return tried[path] == PATH_HOLDS_PLACE;
}

static bool matches_pattern(const struct rule_context *context, function_id id,
                            const struct code_pattern *pattern, uint8_t *tried) {
    const struct profile *profile = context->profile;
    const struct function *function = &profile->functions.items[id];
    if (pattern->place ? function_is_surely_own(context, id) : context->traits[id] & TRAIT_PYTHON)
        return false;
    if (pattern->place && !holds_place(profile, function->file, pattern->place, tried) &&
        !holds_place(profile, profile->modules.items[function->module].path, pattern->place, tried))
        return false;
    return !pattern->names || name_matches(context->short_names[id], pattern->names);
}

bool *match_patterns(const struct rule_context *context, const struct code_pattern *patterns) {
    size_t count = context->profile->functions.count;
    bool *matches = NULL;
    for (const struct code_pattern *pattern = patterns; pattern->place || pattern->names;
         pattern++) {
        SCOPED_FREE uint8_t *tried =
            NEW_ARRAY(uint8_t, string_pool_count(&context->profile->strings));
        for (function_id id = 1; id < count; id++)
            if (matches_pattern(context, id, pattern, tried)) {
                matches = matches ?: NEW_ARRAY(bool, count);
                matches[id] = true;
            }
    }
    return matches;
}

struct marks mark_stacks(const struct rule_context *context, const struct code_pattern *patterns,
                         enum reach reach) {
    SCOPED_FREE bool *matches = match_patterns(context, patterns);
    if (!matches)
        return (struct marks){0};
    size_t count = context->selection->profile_node_count;
    node_id *outermost = NEW_ARRAY(node_id, count);
    const struct node *nodes = context->profile->nodes.items;
    const function_id *functions = context->function_of_node;
    const uint8_t *layers = context->selection->layers;
    for (node_id node = 1; node < count; node++) {
        node_id above = outermost[nodes[node].parent];
        if (above && (reach == THROUGH_OWN_CODE || layers[functions[node]] != LAYER_USER))
            outermost[node] = above;
        else if (matches[functions[node]])
            outermost[node] = node;
    }
    return (struct marks){outermost};
}

double *weigh_lines(const struct rule_context *context) {
    double *weights = NEW_ARRAY(double, context->lines.count);
    vector_for_each (leaf, &context->leaves)
        weights[node_own_line(context, *leaf)] += node_unclaimed(context, *leaf);
    return weights;
}

uint32_t heaviest_index(const double *weights, size_t count) {
    uint32_t best = 0;
    for (uint32_t i = 1; i < count; i++)
        if (weights[i] > (best ? weights[best] : 0))
            best = i;
    return best;
}

// clang gives no line to instructions that it has merged, so another in that function stands in.
node_id heaviest_line(const struct rule_context *context, const double *weights) {
    const struct own_line *lines = context->lines.items;
    size_t heaviest = heaviest_index(weights, context->lines.count), numbered = 0;
    for (size_t i = 1; heaviest && !lines[heaviest].line && i < context->lines.count; i++)
        if (lines[i].line && lines[i].function == lines[heaviest].function &&
            weights[i] > (numbered ? weights[numbered] : 0))
            numbered = i;
    return lines[numbered ?: heaviest].node;
}
