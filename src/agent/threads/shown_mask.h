// Keeps the sampling signal deliverable, while the program sees and feels the mask that it set.
// Runs in the signal handler: no lock, no allocation, no exit.
#pragma once

#include "agent/threads/thread.h"

// The kernel never blocks the first two, and glibc keeps 32 and 33 for itself.
#define NEVER_BLOCKED                                                                              \
    (SIGNAL_BIT(SIGKILL) | SIGNAL_BIT(SIGSTOP) | SIGNAL_BIT(32) | SIGNAL_BIT(33) | SAMPLING_BIT)

// Whether the program believes the signal blocked in a thread whose true mask is given.
bool masks_program_blocks(const struct shown_mask *shown, signal_bits true_mask);

// For a new thread, whose mask is as its creator or the last program left it. Returns the true mask
// to use from now on.
signal_bits masks_adopt(struct thread *thread, signal_bits inherited);

// In the handler, for a signal that is the program's. If the program has blocked it, blocks it
// truly, stops the clocks and returns true. The caller must then queue it again.
bool masks_hold_if_blocked(ucontext_t *context);

// Around a call that starts another program, which inherits the true mask. Both are safe after
// vfork.
bool masks_begin_inheritance(void);
void masks_end_inheritance(bool began);
