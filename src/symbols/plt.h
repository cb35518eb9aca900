// The stubs through which a module calls into others. They have no symbols of their own.
#pragma once

#include "base/table.h"
#include "symbols/machine_code.h"
#include "symbols/symbol_table.h"

struct plt {
    struct symbol_table *symbols;
    VECTOR(struct elf_section) sections;
    VECTOR(struct elf_section) relocation_sections;
    struct id_map relocation_of_slot; // filled when first needed
    VECTOR(struct plt_relocation) relocations;
};

void plt_init(struct plt *plt, struct symbol_table *symbols);
void plt_deinit(struct plt *plt);
// The symbol that the stub around the address leads to, or NULL.
const char *plt_target_at(struct plt *plt, uint64_t address);
// The same for an entry of the GOT.
const char *plt_slot_target(struct plt *plt, uint64_t slot);
// The same for either, but NULL for the module's own ifuncs. It needs no symbols.
const char *plt_import_of(struct plt *plt, struct branch_target target);
