// The file and the size of the system call in which a tick fell. Runs in the signal handler: no
// lock, no allocation, no exit.
#pragma once

#include "stream/format.h"

// A source_reading's `admit`, for a sample of kernel time. `context` is the one interrupted.
bool note_file_of_call(struct stream_sample *sample, void *context);
