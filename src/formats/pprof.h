// What the reader and the writer of pprof's format share.
#pragma once

#include <pprof.pb-c.h>

// Of the outermost message.
enum pprof_field {
    PPROF_SAMPLE_TYPE = 1,
    PPROF_SAMPLE = 2,
    PPROF_MAPPING = 3,
    PPROF_LOCATION = 4,
    PPROF_FUNCTION = 5,
    PPROF_STRING = 6,
    PPROF_TIME_NS = 9,
    PPROF_DURATION_NS = 10,
    PPROF_PERIOD_TYPE = 11,
    PPROF_COMMENTS = 13, // packed or not
    PPROF_DEFAULT_SAMPLE_TYPE = 14,
    PPROF_LAST_KNOWN_FIELD = 15,
};

enum { WIRE_TYPE_BITS = 3 };
