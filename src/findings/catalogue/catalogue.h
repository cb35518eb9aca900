// The catalogue of remedies: known causes of slowness, each as conditions on a site's evidence with
// the words to say. remedies/README.md describes the files that it is read from.
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/vector.h"
#include "findings/catalogue/conditions.h"
#include "profile/model/metrics.h"

// What a finding takes besides the sites that fit.
enum inclusion {
    INCLUDES_NOTHING,
    INCLUDES_CALLBACKS,
    INCLUDES_PROCESSES,
    INCLUDES_LIBRARY,
    INCLUDES_INNERMOST_LOOP,
    INCLUDES_LOOP,
    INCLUDES_FUNCTION
};

// One way to recognise a cause. All its conditions must hold; the cheapest stand first.
struct alternative {
    const struct condition *conditions;
    size_t count;
};

// No string is NULL.
struct remedy {
    const char *name;
    const char *rule; // for scripts: the name, unless a released rule named this cause
    const char *title, *evidence, *advice; // with placeholders
    const char *setup, *slow, *mended;     // the examples
    const char *flags, *mended_flags, *environment, *mended_environment;
    double gain;    // of the mended example; 0 if not measured
    double ceiling; // of a site's own speed-up; 0 for none
    double from_pct;
    int priority;
    bool is_tuned;
    bool speeds_up_more; // than the site, so that its share is no limit to the gain
    enum inclusion includes;
    metric_kinds metrics;
    const struct alternative *alternatives;
    size_t alternative_count;
    size_t condition_count; // of its shortest alternative
};

struct catalogue {
    VECTOR(struct remedy) remedies; // in the order in which they choose sites
    size_t condition_count;
    struct arena arena;
};

// Fills zeroed `catalogue` from a file or a folder of them; with NULL, from the built-in entries.
MUST_CHECK struct error *catalogue_open(const char *path, struct catalogue *catalogue);
// Adds the entries of one file's text, in no order. `path` is for messages.
MUST_CHECK struct error *catalogue_parse(struct catalogue *catalogue, const char *path,
                                         const char *text);
void catalogue_deinit(struct catalogue *catalogue);
#define SCOPED_CATALOGUE SCOPED(catalogue_deinit) struct catalogue

struct catalogue_file {
    const char *path, *text;
};
// Ends with {0}. cmake/remedies.cmake puts them in the binary.
extern const struct catalogue_file embedded_remedies[];
