// Pausing, resuming and stopping a recording, from `record` itself and from any other process.
#pragma once

#include "base/error.h"
#include "base/vector.h"
#include "stream/control.h"
#include "stream/writer.h"

// What to sample. Zeroed, everything.
struct control_options {
    bool starts_paused;
    int64_t resume_after_ns; // or 0
    const char *const *regions;
    size_t region_count;
    int64_t first_event, end_event; // both 0 for all
};

// Fails if the options cannot be stored.
MUST_CHECK struct error *control_options_check(const struct control_options *options);

// `record`'s hold on its own control.
struct run_control {
    struct stream_control *shared; // in the run's stream, and gone when that is closed
    int64_t resume_at_ns;          // these two are 0 for never, or once they are done
    int64_t stop_at_ns;
};

// Adds the control as the first entry of a new run's stream. NULL if there is no room.
struct stream_control *control_create(struct stream_writer *run_stream);
struct run_control run_control_begin(struct stream_writer *run_stream,
                                     const struct control_options *options, int64_t duration_ns);
// Makes the changes that are due. Returns how long it is until the next.
int64_t run_control_poll(struct run_control *control);

// One recording, as another process finds it.
struct control_status {
    bool has_ended;
    enum control_state state;
    int64_t elapsed_ns;
    int64_t paused_ns;
};

// `wanted` is NULL only to look. A recording that has ended is left as it is.
MUST_CHECK struct error *control_result(const char *folder, const enum control_state *wanted,
                                        struct control_status *status);
