// Where the ranks of a job are at one moment, from one sample of each thread.
#pragma once

#include "analysis/select/selection.h"

struct stack_line {
    function_id function;
    string_id file;
    uint32_t line; // 0 if unknown, or if the group's threads are on different lines
};

static inline struct stack_line stack_line_of(const struct selection *selection, view_id node) {
    const struct frame *frame = view_frame(selection, node);
    return (struct stack_line){frame->function, frame->file, frame->line};
}

// Threads that are in the same place. What MPI does inside a call makes no difference, nor does the
// line that a running function has reached.
struct stack_group {
    bool is_leading;      // each is the main thread of a rank; else they are any other threads
    struct sample sample; // the first thread's
    function_id function; // that names the place: the call into MPI, else the user's innermost
    bool is_communicating;
    bool hides_state;                // MPI may spin or sleep, as it likes
    struct stack_line own_line;      // the user's innermost; zeroed if there is none
    VECTOR(struct stack_line) lines; // that all its threads share, outermost first
    VECTOR(track_id) tracks;
    rank_list ranks;
};

struct rank_stacks {
    VECTOR(struct stack_group) groups; // the leading ones first, and among them the smallest
    size_t leading_count;
    rank_list ranks, unseen_ranks;
    rank_list repeated_ranks; // several processes are in MPI under this number
    size_t host_count;
    VECTOR(process_id) launchers; // in no group; nor are the helpers
    size_t helper_count;          // libraries' threads that wait for work
};

// Whether some process is one of several ranks.
bool profile_has_ranked_job(const struct profile *profile);

// `stacks` starts zeroed.
MUST_CHECK struct error *rank_stacks_find(struct selection *selection, struct rank_stacks *stacks);
void rank_stacks_deinit(struct rank_stacks *stacks);
