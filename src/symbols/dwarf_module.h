// What one module's DWARF says about its functions and files. Each is worked out once.
#pragma once

#include "base/string_pool.h"
#include "symbols/dwarf_names.h"
#include "symbols/dwarf_package.h"
#include "symbols/line_table.h"
#include "symbols/symbol_table.h"
#include "symbols/symbols.h"

struct dwarf_module {
    struct dwarf_file main;
    struct dwarf_file shared; // dwz's; may be closed
    struct dwarf_package package;
    const char *path; // of the file with the main DWARF
    const struct symbol_table *symbols;
    struct string_pool *strings; // holds every string that is handed out

    struct scope_index scopes;
    struct id_map table_of_unit;
    VECTOR(struct line_table *) tables;
    struct id_map function_of_entry;
    VECTOR(struct dwarf_function) functions;
};

struct dwarf_function {
    struct symbol_frame frame; // without `file` and `line`; its name is "" if it has none
    bool is_name_partial;      // a symbol, where there is one, says more
};

void dwarf_module_deinit(struct dwarf_module *module);

// Never NULL; empty if the unit has none.
struct line_table *dwarf_module_line_table(struct dwarf_module *module, Dwarf_CU *unit);
// A split unit's file numbers are those of its skeleton in the binary.
void dwarf_module_link_split_unit(struct dwarf_module *module, Dwarf_CU *skeleton, Dwarf_CU *split);
// "" if unknown.
const char *dwarf_module_file(struct dwarf_module *module, Dwarf_CU *unit, uint64_t number);
// The same for each inlined or compiled copy of a function.
struct dwarf_function dwarf_module_function(struct dwarf_module *module, Dwarf_Die *entry);

// True only when sure. `function` is a compiled one that starts at `start`.
bool dwarf_module_is_unoptimized(const struct dwarf_module *module, Dwarf_Die *function,
                                 uint64_t start);
