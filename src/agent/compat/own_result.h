// A result folder that the agent makes by itself, with no `record` to do it. Safe in a signal
// handler: no allocation, no exit. One thread at a time may call these.
#pragma once

#include "agent/compat/files.h"

enum result_outcome { RESULT_MADE, RESULT_IN_USE, RESULT_FAILED };

// Makes FILE.auger, in place of an earlier run's, and points the agent's settings at it. A NULL
// `file` asks for a temporary folder. A `rate_hz` of 0 is auger's own, which steps down.
enum result_outcome own_result_create(const char *file, int rate_hz);
// Points the settings at FILE.auger if an ancestor of this process is recording into it.
bool own_result_join(const char *file, int rate_hz);
// When it began, in nanoseconds since 1970: this ties FILE to the folder.
int64_t own_result_identity(void);
// Stops every process that records into it. This process's own stream must be closed.
void own_result_finish(void);
// Cuts the sparse file of this process's closed stream to its length.
void own_result_trim_stream(void);
