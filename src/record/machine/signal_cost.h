// What the kernel takes to interrupt a thread and run an empty handler. No handler can see that
// time, and on a virtual machine it is most of a sample's cost.
#pragma once

#include "base/safe/common.h"

// Tries it on the calling thread for 2 ms, in which SIGURG must be blocked in all others. 0 on
// failure.
int64_t signal_cost_measure_ns(bool uses_perf);
