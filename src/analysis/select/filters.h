// What to keep of a profile. Zeroed filters keep everything, in the default view.
#pragma once

#include "base/range.h"
#include "base/rank_list.h"
#include "profile/model/samples.h"

typedef VECTOR(const char *) word_list; // the strings belong to the caller

// A sample must pass every kind of filter, and within one kind any of the words.
struct filters {
    word_list focus;     // patterns: keep the stacks that hold a matching function
    word_list ignore;    // patterns: drop them
    word_list threads;   // names (with * and ?), ids, or "main"
    word_list processes; // names or ids
    word_list regions;   // exact names; a region includes those inside it
    rank_list ranks;
    struct range events;
    struct range time_ns;
    uint32_t states;    // a bit for each enum thread_state to keep; 0 keeps all
    const char *metric; // NULL for the profile's default
    bool is_about_host; // so that default is not device time, where there is another
    bool all_frames;
    bool folds_imports; // see imports.h
    bool unstitched;    // workers have their own stacks; this changes the profile's tree
    // For rankings: drop the waits of idle pool threads, unless threads or functions are named.
    bool omits_idle_threads;
    bool allows_no_match; // a word that matches nothing is no error, as when comparing two runs
};

void filters_deinit(struct filters *filters);
// Whether they can drop any sample.
bool filters_narrow(const struct filters *filters);

// Whether they choose by what a thread was doing, and not only by thread or time.
static inline bool filters_choose_code(const struct filters *filters) {
    return filters->focus.count || filters->ignore.count || filters->regions.count ||
           filters->events.is_set;
}

// These read the values of --events, --time and --rank. Their errors are of usage.
MUST_CHECK struct error *filters_parse_events(struct filters *filters, const char *text);
MUST_CHECK struct error *filters_parse_time(struct filters *filters, const char *text);
MUST_CHECK struct error *filters_parse_ranks(struct filters *filters, const char *text);
