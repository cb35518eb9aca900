// From addresses to the nest of functions and the line that DWARF gives each.
//
// Units, functions and inlined calls form a tree, of which a branch is read when an address first
// leads into it, and then kept.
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

// Start from {.module = ...}.
struct dwarf_frames {
    struct dwarf_module *module;
    uint64_t code_start;               // linkers point what they dropped at address 0 or 1
    VECTOR(struct dwarf_scope) scopes; // the first is unused
    code_ranges unit_ranges;
    VECTOR(struct dwarf_unit) units;
    VECTOR(struct dwarf_branch) branches;
};

struct dwarf_place dwarf_frames_find(struct dwarf_frames *frames, uint64_t address);
void dwarf_frames_deinit(struct dwarf_frames *frames);
