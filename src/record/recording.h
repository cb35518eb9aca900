// One recording, from making its folder to leaving finished streams in it.
#pragma once

#include "base/launcher.h"
#include "base/string_list.h"
#include "record/machine/counters.h"
#include "record/output/control.h"
#include "record/output/resident_log.h"
#include "record/output/run_log.h"
#include "record/output/spool.h"
#include "record/output/stream_tail.h"
#include "record/watch/watch_settings.h"
#include "stream/settings.h"

enum { HIGHEST_RATE_HZ = 20000 };

struct run_property {
    const char *key;
    const char *value;
};

struct record_options {
    const char *output;         // NULL for the next numbered folder
    char *const *command;       // ends with NULL
    int64_t rate_hz;            // 0 for the default, which steps down as the run goes on
    int64_t duration_ns;        // 0 for the whole run
    struct launch launch;       // zeroed without a launcher
    const char *recorded_ranks; // or NULL
    struct control_options control;
    struct chosen_counters counters;
    VECTOR(struct run_property) properties; // for ingest, which alone reads them
    bool is_output_default; // then trouble with the folder must not keep the command from running
    bool uses_timer_alone;
    bool samples_waits;
    bool samples_allocations;
    bool ignores_children;
    bool omits_python;
    bool omits_source;
    bool keeps_standard_streams; // for another run; else auger lets go of input and output
    bool leaves_packing;         // to the caller, who can parse the streams sooner as they are
    // Called once the command runs, if it is set.
    void (*on_launch)(const char *stream_folder, void *context);
    void *on_launch_context;
};

// Starts zeroed.
struct recording {
    char *folder;
    int wait_status; // the command's
    bool folder_existed;
    bool leaves_packing, can_pack;
    string_list packed_streams; // that have not been replaced yet
    struct spool spool;
    struct run_log log;
    struct run_control control; // whoever samples from outside asks control_keeps(control.shared)
    struct stream_tail tail;    // holds the modules' files until the recording is released
    struct resident_log resident;
    int64_t next_poll_ns;          // of the streams
    struct binary_cache *binaries; // that its caller opened meanwhile, for ingest; not owned
};

// Runs the command to its end. If it cannot be started, no folder is left behind.
MUST_CHECK struct error *record_launched(const struct record_options *options,
                                         struct recording *recording);
void recording_deinit(struct recording *recording);

// The parts of that, for other ways of recording.
MUST_CHECK struct error *recording_begin(const struct record_options *options, bool is_launched,
                                         struct recording *recording);
struct watch_settings recording_watch_settings(const struct record_options *options,
                                               struct recording *recording, pid_t pid);
// auger holds descriptors for each module, and for each thread that it watches.
void raise_descriptor_limit(void);
// Returns how long it may wait until the next call.
int64_t recording_poll(struct recording *recording);
// A failure to keep the streams is printed, since the command's status must still be passed on.
void recording_finish(struct recording *recording, int64_t end_ns);
// Compresses the streams, if they are finished and that has not been done.
void recording_pack(struct recording *recording);
// Its slow part, which may run while another thread reads the streams.
void recording_pack_aside(struct recording *recording);
void recording_abandon(struct recording *recording);
