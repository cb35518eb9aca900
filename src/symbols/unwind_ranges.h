// Where functions start and end, from .eh_frame, which stripping leaves in place.
#pragma once

#include "symbols/code_ranges.h"
#include "symbols/elf_file.h"

// Adds one nameless range for each entry, and sorts them.
void unwind_ranges_read(const struct elf_file *binary, code_ranges *ranges);
