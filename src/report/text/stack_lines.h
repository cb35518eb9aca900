// The parts that the stacks of threads and of ranks share.
#pragma once

#include "analysis/ranks/rank_stacks.h"
#include "report/output/output.h"

// `lines` go from the outermost, and are printed from the innermost. In JSON they are "frames".
void print_stack_lines(struct output *out, const struct selection *selection,
                       const struct stack_line *lines, size_t count);
// "waiting for a lock at 0x5591c0e240a0, held by thread 4711"
void text_append_thread_state(struct text *text, const struct sample *sample);
// The array "threads".
void write_threads(struct json *json, const struct profile *profile, const track_id *tracks,
                   size_t count);

static inline const struct process *process_of_track(const struct profile *profile,
                                                     track_id track) {
    return &profile->processes.items[profile->tracks.items[track].process];
}
