#include "profile/model/device_tasks.h"

#include "profile/model/samples.h"

#include <math.h>

static struct error *find_launchers(struct profile *profile, struct id_map *node_of_correlation) {
    const struct span *spans;
    size_t count;
    TRY(profile_read_spans(profile, &spans, &count));
    for (size_t i = 0; i < count; i++)
        if (spans[i].correlation)
            id_map_set(node_of_correlation, spans[i].correlation, spans[i].node);
    return NULL;
}

static node_id add_launch(struct profile *profile, node_id parent, frame_id frame,
                          metric_id metric) {
    profile_add_function_cost(profile,
                              (struct function_cost){profile->frames.items[frame].function, metric,
                                                     .calls = 1, .self = NAN, .total = NAN});
    return profile_intern_node(profile, parent, frame);
}

struct error *profile_add_device_tasks(struct profile *profile, const device_task_list *tasks,
                                       metric_id metric, int64_t origin_ns) {
    SCOPED(id_map_deinit) struct id_map node_of_correlation = {0};
    TRY(find_launchers(profile, &node_of_correlation));
    vector_for_each (task, tasks) {
        node_id node = ROOT_NODE;
        id_map_get(&node_of_correlation, task->correlation, &node);
        if (task->type && task->type != task->kernel)
            node = add_launch(profile, node, task->type, metric);
        struct span span = {.start_ns = task->start_ns - origin_ns,
                            .duration_ns = task->end_ns - task->start_ns,
                            .correlation = task->correlation,
                            .track = task->track,
                            .node = add_launch(profile, node, task->kernel, metric),
                            .parent = NO_SPAN,
                            .metric = metric};
        profile_add_span(profile, &span);
        profile_add_span_self(profile, &span, span.duration_ns);
    }
    return NULL;
}
