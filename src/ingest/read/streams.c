// Looks things up in a stream whose definitions have been read.
#include "ingest/steps.h"

#include <math.h>

const char *stream_property(const struct ingested_stream *stream, const char *key) {
    for (size_t i = stream->properties.count; i-- > 0;)
        if (string_equals(stream->properties.items[i].key, key))
            return stream->properties.items[i].value;
    return NULL;
}

double stream_number(const struct ingested_stream *stream, const char *key) {
    const char *digits = stream_property(stream, key);
    return digits ? (double)strtoll(digits, NULL, 10) : NAN;
}

struct ingested_thread *stream_thread(const struct ingested_stream *stream, uint32_t id) {
    uint32_t index;
    return id_map_get(&stream->index_of_thread, id, &index) ? &stream->threads.items[index] : NULL;
}

int64_t stream_profile_time_ns(const struct ingested_stream *stream, int64_t monotonic_ns) {
    return stream->offset_ns + MAX(monotonic_ns - stream->header.start_ns, 0);
}
