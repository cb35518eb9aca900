// The name that Python's threading module has for a thread. Before 3.14 the kernel is not told it.
// Runs in the signal handler: no lock, no allocation, no exit.
#pragma once

#include "walk/python/frames.h"

struct python_thread_name {
    char text[128]; // UTF-8; a longer name is cut
};

// After a walk of the thread. False for a thread that `threading` did not start.
bool python_thread_name_read(struct memory *memory, const struct python_runtime *runtime,
                             const struct python_thread *thread, struct python_thread_name *name);
