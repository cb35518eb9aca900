#include "profile/model/metrics.h"

#include "base/text.h"

#include <fnmatch.h>

static const char *const unit_names[] = {[UNIT_SECONDS] = "seconds",
                                         [UNIT_BYTES] = "bytes",
                                         [UNIT_SAMPLES] = "samples",
                                         [UNIT_INSTRUCTIONS] = "instructions"};

static const struct {
    const char *name;
    enum unit unit;
} kinds[METRIC_KIND_COUNT] = {
    [METRIC_CPU] = {"cpu", UNIT_SECONDS},           [METRIC_WAIT] = {"wait", UNIT_SECONDS},
    [METRIC_WALL] = {"wall", UNIT_SECONDS},         [METRIC_ELAPSED] = {"elapsed", UNIT_SECONDS},
    [METRIC_DEVICE] = {"device", UNIT_SECONDS},     [METRIC_HOST] = {"host", UNIT_SECONDS},
    [METRIC_TIME] = {"time", UNIT_SECONDS},         [METRIC_SAMPLES] = {"samples", UNIT_SAMPLES},
    [METRIC_GROWTH] = {"growth", UNIT_BYTES},       [METRIC_ALLOCATED] = {"allocated", UNIT_BYTES},
    [METRIC_LEAKED] = {"leaked", UNIT_BYTES},       [METRIC_PEAK] = {"peak", UNIT_BYTES},
    [METRIC_UNTOUCHED] = {"untouched", UNIT_BYTES},
};

// What other profilers call things. The first that matches holds.
static const struct {
    const char *name, *unit;
    enum metric_kind kind;
} foreign_names[] = {
    {"cpu-clock", "seconds", METRIC_CPU},
    {"task-clock", "seconds", METRIC_CPU},
    {"*", "seconds", METRIC_OTHER_TIME},
    {"*", "samples", METRIC_SAMPLES},
    {"cycles", "*", METRIC_CYCLES},
    {"cycles:*", "*", METRIC_CYCLES},
    {"cpu-cycles*", "*", METRIC_CYCLES},
    {"instructions", "*", METRIC_INSTRUCTIONS},
    {"instructions:*", "*", METRIC_INSTRUCTIONS},
    {"*", "*cycles*", METRIC_OTHER_WORK},
    {"*", "instructions", METRIC_OTHER_WORK},
    {"*", "ticks", METRIC_OTHER_WORK},
};

const char *metric_kind_name(enum metric_kind kind) {
    return kinds[kind].name;
}

const char *metric_kind_unit_name(enum metric_kind kind) {
    return unit_names[kinds[kind].unit];
}

const char *unit_name(enum unit unit) {
    return unit_names[unit];
}

enum metric_kind metric_kind_named(const char *name) {
    for (enum metric_kind kind = 0; kind < METRIC_KIND_COUNT; kind++)
        if (kinds[kind].name && string_equals(kinds[kind].name, name))
            return kind;
    return METRIC_OTHER;
}

static enum metric_kind foreign_kind(const char *name, const char *unit) {
    for (size_t i = 0; i < ARRAY_COUNT(foreign_names); i++)
        if (!fnmatch(foreign_names[i].name, name, 0) && !fnmatch(foreign_names[i].unit, unit, 0))
            return foreign_names[i].kind;
    return METRIC_OTHER;
}

void metric_classify(const struct string_pool *strings, struct metric *metric) {
    const char *name = string_pool_get(strings, metric->name);
    const char *unit = string_pool_get(strings, metric->unit_name);
    metric->unit = name_index(unit_names, ARRAY_COUNT(unit_names), unit);
    metric->kind = metric_kind_named(name);
    if (!metric->kind || kinds[metric->kind].unit != metric->unit)
        metric->kind = foreign_kind(name, unit);
    if (!metric->kind && !metric->unit && metric->name == metric->unit_name)
        metric->kind = METRIC_COUNTER;
}
