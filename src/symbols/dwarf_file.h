// One file's DWARF, opened through libdw. A zeroed one is closed.
#pragma once

#include "symbols/elf_file.h"

#include <elfutils/libdw.h>

struct dwarf_file {
    Dwarf *dwarf;
    struct elf_file unpacked; // holds the sections, where those of the file would not do
    // The sections that are read without libdw.
    struct cursor unit_ranges;
    struct cursor entries, addresses, ranges; // for a package's units
    struct cursor lines;
    struct cursor strings;
    struct cursor line_strings;
};

bool elf_file_has_dwarf(const struct elf_file *file);
// How much memory opening it takes.
uint64_t dwarf_file_unpacked_bytes(const struct elf_file *file);
// `file` must stay open.
bool dwarf_file_open(struct dwarf_file *dwarf, const struct elf_file *file);
// From sections that lie anywhere in memory, and must stay there.
struct dwarf_section {
    const char *kind; // "info" for .debug_info; that one comes first
    struct cursor bytes;
};
bool dwarf_file_open_sections(struct dwarf_file *dwarf, const struct dwarf_section *sections,
                              size_t count);
void dwarf_file_deinit(struct dwarf_file *dwarf);

// Steps over a unit's length, and returns its contents. `offset_size` becomes 4 or 8.
struct cursor dwarf_read_unit(struct cursor *section, uint8_t *offset_size);

static inline uint64_t dwarf_read_sized(struct cursor *cursor, uint8_t size) {
    return size == 8 ? cursor_u64(cursor) : cursor_u32(cursor);
}
