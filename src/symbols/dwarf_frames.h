// From addresses to the nest of functions and the line that DWARF gives each.
//
// Only units that hold an address are read, each once, and within them only the functions that do.
#pragma once

#include "symbols/dwarf_module.h"

// A compiled function, or a call inlined into `parent`.
struct dwarf_scope {
    struct dwarf_function function;
    uint32_t parent; // 0: none
    uint32_t call_line;
    const char *call_file;
};

struct dwarf_place {
    uint32_t scope; // the innermost, or 0
    uint32_t line;
    const char *file; // or NULL
};

struct dwarf_frames {
    VECTOR(struct dwarf_scope) scopes; // the first is unused
    struct dwarf_place *places;        // one for each address
};

// `frames` starts zeroed.
void dwarf_frames_find(struct dwarf_module *module, const uint64_t *addresses, size_t count,
                       struct dwarf_frames *frames);
void dwarf_frames_deinit(struct dwarf_frames *frames);
