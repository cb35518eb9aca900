// CPython's three kinds of line table. Runs in the signal handler: no lock, no allocation, no exit.
#pragma once

#include "base/safe/cursor.h"

// The line of the instruction `position_bytes` into the bytecode. An instruction that belongs to no
// line, such as a loop's jump back, takes that of the last one before it.
uint32_t python_line_at(uint32_t minor_version, struct cursor table, uint32_t first_line,
                        uint64_t position_bytes);
