#include "analysis/digest/digest.h"

uint64_t digest_metric_parts(const struct digest *digest, metric_id metric) {
    uint64_t own = UINT64_C(1) << metric, parts = digest->profile->metrics.items[metric].parts;
    return parts & own || !digest->profile->has_stacks ? own : parts;
}

// Those that `top` would leave out, whichever metric the page opens with.
static struct error *find_idle_threads(const struct selection *selection, struct digest *digest) {
    struct filters filters = *selection->filters;
    filters.metric = metric_kind_name(METRIC_WAIT);
    filters.omits_idle_threads = true;
    metric_id wait;
    SCOPED_SELECTION *waits = NULL;
    if (!profile_find_metric(selection->profile, METRIC_WAIT, &wait))
        return NULL;
    TRY(selection_create(selection->profile, &filters, &waits));
    digest->idle = waits->idle;
    waits->idle = (struct idle_threads){0};
    digest->idle_stacks = TAKE(waits->idle_stacks);
    return NULL;
}

struct error *digest_build(const struct selection *selection, struct digest_limits limits,
                           struct digest *digest) {
    struct profile *profile = digest->profile = selection->profile;
    digest->limits = limits;
    for (metric_id metric = 0; metric < profile->metrics.count; metric++) {
        if (!(digest_metric_parts(digest, metric) >> metric & 1))
            continue;
        struct digest_part *part = &digest->parts[digest->part_count++];
        part->filters = *selection->filters;
        part->filters.metric = profile_string(profile, profile->metrics.items[metric].name);
        part->filters.all_frames = true;
        part->filters.omits_idle_threads = false;
        TRY(selection_create(profile, &part->filters, &part->selection));
    }
    TRY(find_idle_threads(selection, digest));
    digest_grow_trees(digest);
    if (!profile->has_stacks)
        return NULL;
    TRY(digest_fill_lanes(digest));
    return digest_link_spans(digest);
}

void digest_deinit(struct digest *digest) {
    for (size_t i = 0; i < digest->part_count; i++) {
        selection_destroy(digest->parts[i].selection);
        free(digest->parts[i].node_of_view);
    }
    vector_deinit(&digest->nodes);
    vector_deinit(&digest->activities);
    vector_deinit(&digest->folded_nodes);
    free(digest->folded_of_node);
    idle_threads_deinit(&digest->idle);
    free(digest->idle_stacks);
    vector_deinit(&digest->tracks);
    vector_deinit(&digest->lanes);
    vector_deinit(&digest->records);
}
