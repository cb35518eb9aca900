// Weaves Python frames into the native stack. Runs in the signal handler: no lock, no allocation,
// no exit.
#pragma once

#include "walk/native/unwind.h"
#include "walk/python/frames.h"

// Writes all frames of both, from the root, each Python frame after the native frame of the
// interpreter loop that runs it. Those whose loop the native walk did not reach come first.
// `runtime` may be NULL if there are no Python frames.
void merge_stacks(const struct address_space *space, const struct python_runtime *runtime,
                  const struct native_stack *native, bool native_is_whole,
                  const struct python_stack *python, struct stack_frame *merged);
