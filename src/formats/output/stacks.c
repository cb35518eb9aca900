#include "formats/output/stacks.h"

#include "base/text.h"

struct error *export_node_amounts(struct profile *profile, metric_id metric,
                                  struct amount **amounts) {
    *amounts = NEW_ARRAY(struct amount, profile->nodes.count);
    return profile_read_node_sums(profile, metric, *amounts);
}

void export_stack(const struct profile *profile, node_id leaf, node_vector *stack) {
    stack->count = 0;
    for (node_id node = leaf; node != ROOT_NODE; node = profile->nodes.items[node].parent)
        vector_push(stack, node);
}

bool export_is_time(const struct profile *profile, metric_id metric) {
    return string_equals(profile_string(profile, profile->metrics.items[metric].unit),
                         UNIT_SECONDS);
}
