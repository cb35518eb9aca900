// Which record called which, and which launched a device's task.
#include "analysis/digest/digest.h"

static bool is_on_device(const struct profile *profile, const struct span *span) {
    return profile->tracks.items[span->track].kind == TRACK_DEVICE;
}

struct error *digest_link_spans(struct digest *digest) {
    const struct span *spans = NULL;
    size_t count = 0;
    if (digest->step_ns && !digest->is_binned)
        TRY(profile_read_spans(digest->profile, &spans, &count));
    SCOPED_FREE uint32_t *record_of_span = NEW_ARRAY(uint32_t, count);
    SCOPED(id_map_deinit) struct id_map launchers = {0};
    for (size_t i = 0; i < count; i++)
        record_of_span[i] = NO_RECORD;
    vector_for_each (record, &digest->records) {
        record->parent = record->launcher = NO_RECORD;
        if (record->span >= count)
            continue;
        const struct span *span = &spans[record->span];
        record_of_span[record->span] = record - digest->records.items;
        if (span->correlation && !is_on_device(digest->profile, span))
            id_map_set(&launchers, span->correlation, record_of_span[record->span]);
    }
    for (size_t i = 0; i < count; i++) {
        if (record_of_span[i] == NO_RECORD)
            continue;
        struct digest_record *record = &digest->records.items[record_of_span[i]];
        if (spans[i].parent != NO_SPAN && spans[spans[i].parent].track == spans[i].track)
            record->parent = record_of_span[spans[i].parent];
        if (spans[i].correlation && is_on_device(digest->profile, &spans[i]))
            id_map_get(&launchers, spans[i].correlation, &record->launcher);
    }
    return NULL;
}
