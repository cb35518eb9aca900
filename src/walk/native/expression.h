// DWARF expressions, as far as unwind rules may use them. Runs in the signal handler: no lock, no
// allocation, no exit.
#pragma once

#include "walk/native/cfi.h"

// `first`, unless NULL, is on the stack at the start.
enum step_result expression_evaluate(struct cursor code, const uint64_t *first,
                                     struct memory *memory, const struct registers *registers,
                                     uint64_t *value);
