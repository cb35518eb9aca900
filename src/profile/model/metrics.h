// What a profile measures. A metric's name and its unit's name are what files store and people
// read; code asks for its kind and its unit, which follow from those two.
#pragma once

#include "base/string_pool.h"

enum unit {
    UNIT_OTHER,   // a count of whatever the unit's name says
    UNIT_SECONDS, // weights are nanoseconds
    UNIT_BYTES,
    UNIT_SAMPLES,
    UNIT_INSTRUCTIONS,
};

enum metric_kind {
    METRIC_OTHER,
    // Times.
    METRIC_CPU,
    METRIC_WAIT,
    METRIC_WALL,
    METRIC_ELAPSED, // CPU time, shared among the threads that ran at once
    METRIC_DEVICE,
    METRIC_HOST,
    METRIC_TIME,       // a file does not say on which clock
    METRIC_OTHER_TIME, // under a name of the file's own
    // Counts.
    METRIC_SAMPLES,
    METRIC_CYCLES,
    METRIC_INSTRUCTIONS,
    METRIC_OTHER_WORK, // grows with computing: ticks, other cycles
    METRIC_COUNTER,    // any other event, such as cache misses
    // Bytes.
    METRIC_GROWTH,
    METRIC_ALLOCATED,
    METRIC_LEAKED,
    METRIC_UNTOUCHED, // requested, and not resident at the peak
    METRIC_PEAK,
    METRIC_KIND_COUNT
};

// A set of kinds, a bit for each.
typedef uint32_t metric_kinds;
#define KIND(kind) ((metric_kinds)1 << (kind))
#define KINDS_OF_TIME (KIND(METRIC_OTHER_TIME + 1) - KIND(METRIC_CPU))
#define KINDS_OF_MEMORY (KIND(METRIC_PEAK + 1) - KIND(METRIC_GROWTH))
#define KINDS_OF_EVENTS (KIND(METRIC_CYCLES) | KIND(METRIC_INSTRUCTIONS) | KIND(METRIC_COUNTER))
// Those that say where the host's processors spent their time.
#define KINDS_OF_COMPUTING                                                                         \
    ((KINDS_OF_TIME & ~KIND(METRIC_DEVICE)) | (KIND(METRIC_OTHER_WORK + 1) - KIND(METRIC_SAMPLES)))

struct metric {
    string_id name;
    string_id unit_name;
    // Whether amount.samples counts true samples. Only then can there be an interval.
    bool sample_counts_known;
    // The stored metrics that this one adds up, a bit for each id. If 0 when added it becomes the
    // metric's own bit. A recording's "wall" stores nothing: it is "cpu" (running) and "wait".
    uint64_t parts;
    // Set when the metric is added or read.
    enum metric_kind kind;
    enum unit unit;
};

// NULL for a kind or unit that has no name of its own.
const char *metric_kind_name(enum metric_kind kind);
const char *metric_kind_unit_name(enum metric_kind kind);
const char *unit_name(enum unit unit);
// The kind that `--metric NAME` asks for, or METRIC_OTHER.
enum metric_kind metric_kind_named(const char *name);

void metric_classify(const struct string_pool *strings, struct metric *metric);
