// What is slow, and what to change: the findings of every rule, and the hot spots that remain.
#pragma once

#include "analysis/tables/statistics.h"
#include "findings/catalogue/catalogue.h"
#include "findings/tunable.h"

#define HOTSPOT_RULE "hotspot"
#define IMPORTS_RULE "imports"
#define WAITING_FOR_IO_RULE "waiting-for-io"
#define OVERSUBSCRIBED_RULE "oversubscribed"

enum gain {
    GAIN_TIME,     // mending it saves up to its amount
    GAIN_CPU_ONLY, // it frees cores, but the run may take as long
    GAIN_UNKNOWN,
};

// A line of the user's code; all but its weight is 0 for the time that has none.
struct place {
    function_id function;
    string_id file;
    uint32_t line;
    double weight;
};

typedef VECTOR(struct place) place_list;
// Adds its weight to that of an equal place.
void place_list_add(place_list *places, struct place place);
void place_list_sort(place_list *places);

// No string is NULL.
struct finding {
    const char *rule;
    const char *remedy;   // the catalogue's entry, or ""
    const char *title;    // what the time goes to, without a full stop
    const char *evidence; // whole sentences; may be "" in a hot spot
    const char *advice;   // follows "Try: ", and ends with a full stop; may be "" in a hot spot
    struct amount amount; // of the selection's metric
    struct share share;
    // Its share is of something else, or cuts across other findings: it is left out of their sum.
    bool overlaps;
    // Time that no rule explains, with where it goes. It is no finding to a script.
    bool is_hotspot;
    // The user can do nothing about it, so the first screen only mentions it.
    bool is_aside;

    // The place in the user's own code; each is 0 if unknown.
    function_id function;
    string_id file;
    uint32_t line;
    const char *source;   // that line without its indentation, if its file was saved; else ""
    const char *relation; // stands before the place, such as "set off by"; mostly ""
    const struct expression *expression; // the costliest operation there, or NULL
    const struct place *places;          // largest first; they add up to `amount`
    size_t place_count;

    enum gain gain;
    double kept_fraction; // of `amount`, which no remedy saves
    double saved_seconds; // of the elapsed time, at best; NAN if unknown
    double best_speedup;  // of the whole run; NAN if unknown
};

struct findings {
    VECTOR(struct finding) list; // largest first
    struct arena strings;
    double tunable_pct[TUNABLE_COUNT]; // of a recording's time; they overlap
    bool speak_of_loops;               // so `auger loops` has more to say
};

// Reads the built-in catalogue now, which findings_collect() would otherwise do on its first call.
MUST_CHECK struct error *findings_prepare(void);
// Fills zeroed `findings`. Unless one overlaps, no time is in two of them.
MUST_CHECK struct error *findings_collect(struct selection *selection, struct findings *findings);
// The same with other entries than the built-in ones.
MUST_CHECK struct error *findings_collect_with(struct selection *selection,
                                               const struct catalogue *catalogue,
                                               struct findings *findings);
void findings_deinit(struct findings *findings);
#define SCOPED_FINDINGS SCOPED(findings_deinit) struct findings
