// What every writer asks of a profile with stacks.
#pragma once

#include "profile/samples.h"

typedef VECTOR(node_id) node_vector;

// Each node's own amount; the caller frees the array.
MUST_CHECK struct error *export_node_amounts(struct profile *profile, metric_id metric,
                                             struct amount **amounts);
// The nodes of a stack, leaf first, without the root.
void export_stack(const struct profile *profile, node_id leaf, node_vector *stack);

bool export_is_time(const struct profile *profile, metric_id metric);
