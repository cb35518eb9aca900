// What a running program's file says of it.
#pragma once

#include <stdbool.h>
#include <sys/types.h>

// False only for a program that surely names no library, not even libc, as Go's
// position-independent ones do. The agent stays idle in those.
bool program_needs_libraries(pid_t tid);
