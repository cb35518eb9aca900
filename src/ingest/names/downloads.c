#include "ingest/names/downloads.h"

#include "base/text.h"
#include "profile/model/notes.h"
#include "profile/model/samples.h"
#include "symbols/debuginfod.h"

// A debug file may be a gigabyte, so a binary must be on this much of the stacks.
#define MIN_FRACTION 0.02

// Adds the weight of the calls into each module, and returns the total. What auger folds away, the
// interpreter and all above main, does not count.
static double weigh_modules(struct profile *profile, double *weights) {
    SCOPED_FREE struct amount *totals = NEW_ARRAY(struct amount, profile->nodes.count);
    if (profile->metrics.count)
        error_destroy(profile_read_node_sums(profile, profile->default_metric, totals));
    for (node_id node = profile->nodes.count - 1; node != ROOT_NODE; node--) {
        node_id parent = profile->nodes.items[node].parent;
        const struct function *function = profile_node_function(profile, node);
        const struct function *caller = profile_node_function(profile, parent);
        uint8_t folded = FUNCTION_INTERPRETER | FUNCTION_STARTUP;
        totals[parent].weight += totals[node].weight;
        if (!(function->flags & folded) &&
            (function->module != caller->module || caller->flags & folded))
            weights[function->module] += totals[node].weight;
    }
    return totals[ROOT_NODE].weight;
}

char *download_debug_files(struct profile *profile) {
    if (!debuginfod_is_configured())
        return NULL;
    SCOPED_FREE double *weights = NEW_ARRAY(double, profile->modules.count);
    double least_weight = MIN_FRACTION * weigh_modules(profile, weights);
    vector_for_each (frame, &profile->frames)
        if (frame->line)
            weights[profile->functions.items[frame->function].module] = 0;
    char *cache_folder = NULL;
    for (module_id id = 1; id < profile->modules.count; id++) {
        const struct module *module = &profile->modules.items[id];
        struct binary_identity binary = {profile_string(profile, module->path),
                                         profile_string(profile, module->build_id),
                                         module->size_bytes, module->mtime_ns};
        // No server has the binaries of pip's wheels, and each question takes a round trip.
        bool is_of_wheel =
            strstr(binary.path, "/site-packages/") && !string_starts_with(binary.path, "/usr/");
        if (weights[id] <= least_weight || is_of_wheel)
            continue;
        SCOPED_ERROR struct error *error = debuginfod_fetch(&binary, &cache_folder);
        if (error) {
            profile_add_note(profile, NOTE_DEBUG_SERVER, "%s", error->message);
            break;
        }
    }
    return cache_folder;
}
