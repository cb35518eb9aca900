// Time in the system calls that read and write, by file.
#pragma once

#include "analysis/select/selection.h"

// The reads, or the writes, of one file; or of several.
struct transfer_row {
    struct amount amount;
    double waiting; // of amount.weight, what was spent off the CPU
    string_id file; // 0 if unknown; of several, the one with most time
    bool is_write;
    bool is_sync;         // fsync or fdatasync, which count among the writes
    double request_bytes; // half the time is in smaller requests; NAN if unknown
    node_id node;         // its heaviest stack
    size_t file_count;    // that samples fell in
    size_t folder_length; // of `file`: what all of them begin with, up to a slash
};

typedef VECTOR(struct transfer_row) transfer_rows;

// Largest first. With `keeps`, by the profile's node_id, only of those stacks.
transfer_rows transfers_by_file(const struct selection *selection, const bool *keeps);
// The largest row if it has most of their time; else all that go its way, as one. Zeroed if none.
struct transfer_row transfers_chief(const struct selection *selection, const bool *keeps);

static inline bool node_has_transfer(const struct profile *profile, node_id node) {
    return profile_node_frame(profile, node)->transfer != 0;
}
