// The name that Python's threading module has for a thread. Before 3.14 the kernel is not told it.
#pragma once

#include "base/text.h"
#include "walk/python/runtime.h"

// `state` is the thread's PyThreadState. False for a thread that `threading` did not start.
bool python_thread_name(struct memory *memory, const struct python_runtime *runtime, uint64_t state,
                        struct text *name);
