// What a blocked thread waits for, told from its system call. Ingest, which knows the names in the
// stack, corrects the kinds of futex that look alike from here.
#pragma once

#include "record/remote/space.h"

struct wait_kind {
    enum wait_state state;
    uint64_t object; // the futex, or 0
    bool is_mutex;   // a pthread mutex, which says who holds it
};

// Within a reading of the thread. `python_state` is its PyThreadState, or 0; `interrupted_call` is
// the last call that auger's own stop interrupted.
struct wait_kind wait_kind_of(struct remote_space *remote, uint64_t python_state,
                              struct blocked_call call, long interrupted_call);

// What /proc says of the descriptor that the call reads, writes or syncs, for the caller to free;
// NULL for any other call.
char *file_of_call(pid_t tid, const struct blocked_call *call);
// What it is sure to move; 0 if unknown.
uint64_t request_bytes_of(const struct blocked_call *call, enum wait_state state);

// Whether the call does nothing but wait, so that next to no CPU time is spent in it.
bool call_only_waits(long number);
bool call_waits_for_child(long number);
// Whether it moves data in pieces, and if interrupted returns a short count rather than resuming.
bool call_may_be_half_done(const struct blocked_call *call);
// Whether such a call has just returned a short count, though it would have waited.
bool call_was_cut(pid_t tid, const struct blocked_call *call, long result);

// The holder's tid; 0 if there is none just now.
uint32_t mutex_holder(pid_t tid, uint64_t mutex);
