// A linker or compiler may keep one copy of functions whose code is the same. No sample can then
// tell which was called, and the reader must know.
#include "ingest/steps.h"

#include "profile/model/notes.h"

#define LEAST_NOTED_FRACTION 0.02

static bool has_twin(const struct ingest *ingest, function_id id, string_id *twins) {
    return ingest->profile->functions.items[id].owner == OWNER_USER &&
           id_map_get(&ingest->twins_of_function, id, twins);
}

struct error *ingest_note_identical_code(struct ingest *ingest) {
    struct profile *profile = ingest->profile;
    string_id twins;
    function_id first = 0;
    while (first < profile->functions.count && !has_twin(ingest, first, &twins))
        first++;
    if (first == profile->functions.count)
        return NULL;
    SCOPED_FREE struct amount *amounts = NEW_ARRAY(struct amount, profile->nodes.count);
    SCOPED_FREE double *totals = NEW_ARRAY(double, profile->functions.count);
    TRY(profile_read_node_sums(profile, profile->default_metric, amounts));
    for (node_id node = profile->nodes.count - 1; node != ROOT_NODE; node--) {
        amounts[profile->nodes.items[node].parent].weight += amounts[node].weight;
        totals[profile_node_frame(profile, node)->function] += amounts[node].weight;
    }
    for (function_id id = first; id < profile->functions.count; id++) {
        const struct function *function = &profile->functions.items[id];
        if (has_twin(ingest, id, &twins) &&
            totals[id] > LEAST_NOTED_FRACTION * amounts[ROOT_NODE].weight)
            profile_add_note(
                profile, NOTE_IDENTICAL_CODE,
                "%s have identical code and share one copy of it, so the time shown for %s may be "
                "either's: to tell them apart, build with -fno-ipa-icf and link without --icf",
                profile_string(profile, twins), profile_string(profile, function->name));
    }
    return NULL;
}
