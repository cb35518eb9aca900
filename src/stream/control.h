// Whether a recording is running, paused or stopped, and which samples it keeps. Safe in a signal
// handler: no lock, no allocation, no exit.
//
// It is the first entry of the run's stream, whose first page `record`, every agent and `auger
// control` map. So it needs no process to be alive, and only who may write that file can change it.
#pragma once

#include "stream/format.h"

enum control_state { CONTROL_RUNNING = 0, CONTROL_PAUSED = 1, CONTROL_STOPPED = 2 };

enum control_bits {
    CONTROL_STATE_MASK = 3,
    CONTROL_WAS_USED = 1 << 2,
    CONTROL_HAS_FILTER = 1 << 3,
    CONTROL_TIME_SHIFT = 4,
};

struct stream_control {
    // 0 as long as everything is sampled. Above the bits are nanoseconds: while running, those
    // spent paused; otherwise the time at which one unbroken pause of that length would have begun.
    // Being one word, it changes at once, whoever is killed meanwhile.
    uint64_t word;
    // With CONTROL_HAS_FILTER. Events are filtered if `first_event` < `end_event`.
    int64_t first_event;
    int64_t end_event;
    char regions[2048]; // names, each with its NUL, then an empty one
};

enum { CONTROL_OFFSET = sizeof(struct stream_header) + sizeof(struct stream_entry_header) };

static inline uint64_t control_word(const struct stream_control *control) {
    return __atomic_load_n(&control->word, __ATOMIC_RELAXED);
}

static inline enum control_state control_state(const struct stream_control *control) {
    return control_word(control) & CONTROL_STATE_MASK;
}

static inline int64_t control_word_paused_ns(uint64_t word, int64_t now_ns) {
    int64_t stored_ns = (int64_t)(word >> CONTROL_TIME_SHIFT);
    return word & CONTROL_STATE_MASK ? MAX(now_ns - stored_ns, 0) : stored_ns;
}

// Returns the state before. A stop is final.
static inline enum control_state control_change(struct stream_control *control,
                                                enum control_state state, int64_t now_ns) {
    uint64_t word = control_word(control), changed;
    do {
        enum control_state before = word & CONTROL_STATE_MASK;
        if (before == state || before == CONTROL_STOPPED)
            break;
        int64_t paused_ns = control_word_paused_ns(word, now_ns);
        uint64_t stored_ns = state == CONTROL_RUNNING ? paused_ns : MAX(now_ns - paused_ns, 0);
        changed = stored_ns << CONTROL_TIME_SHIFT | (word & CONTROL_HAS_FILTER) | CONTROL_WAS_USED |
                  state;
    } while (!__atomic_compare_exchange_n(&control->word, &word, changed, true, __ATOMIC_SEQ_CST,
                                          __ATOMIC_RELAXED));
    return word & CONTROL_STATE_MASK;
}

// `label_flags` and `event` are a thread's, as in struct stream_thread.
static inline bool control_keeps(const struct stream_control *control, uint32_t label_flags,
                                 int64_t event) {
    uint64_t word = control_word(control);
    if (word & CONTROL_STATE_MASK)
        return false;
    if (!(word & CONTROL_HAS_FILTER))
        return true;
    bool keeps_event = control->first_event >= control->end_event ||
                       ((label_flags & LABEL_IN_EVENT) && event >= control->first_event &&
                        event < control->end_event);
    return keeps_event && (!control->regions[0] || (label_flags & LABEL_IN_CHOSEN_REGION));
}

// The control in the first page of a run's stream; NULL if that is not what the page holds.
static inline struct stream_control *control_in_page(void *page) {
    const struct stream_header *header = page;
    const struct stream_entry_header *entry = (const void *)(header + 1);
    bool is_there = header->version == STREAM_VERSION && header->header_bytes == sizeof *header &&
                    entry->mark == STREAM_ENTRY_MARK && entry->kind == ENTRY_CONTROL;
    return is_there ? (struct stream_control *)(entry + 1) : NULL;
}
