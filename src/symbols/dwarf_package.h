// A .dwp file: the split units of a binary built with -gsplit-dwarf, packed into one.
//
// libdw reads these only from 0.191. So each wanted unit is given to it as if it were a file of its
// own, and the ranges of its entries, which need the skeleton in the binary, are read here.
#pragma once

#include "base/table.h"
#include "base/vector.h"
#include "symbols/dwarf_file.h"

// A zeroed one has no units.
struct dwarf_package {
    struct elf_file file;
    VECTOR(struct package_unit) units; // that have been opened
    struct id_map unit_of_dwarf;
};

void dwarf_package_deinit(struct dwarf_package *package);

// Replaces a skeleton unit's entry, which is in `main`, with that of its split unit.
bool dwarf_package_follow(struct dwarf_package *package, const struct dwarf_file *main,
                          Dwarf_Die *unit);

// The ranges of code of any entry, in a package or not:
//
//     for (struct entry_ranges ranges = {package, entry}; entry_ranges_next(&ranges);)
//         use(ranges.start, ranges.end);
struct entry_ranges {
    const struct dwarf_package *package;
    Dwarf_Die *entry;
    Dwarf_Addr start, end;
    Dwarf_Addr base;
    ptrdiff_t position;
};

bool entry_ranges_next(struct entry_ranges *ranges);
