// One unit's line table, DWARF 2 to 5.
//
// libdw builds and sorts every row of a table, even to name one file. A profile wants a few rows of
// each, so the table's program is run here once, and only its state at every few dozen rows is
// kept.
#pragma once

#include "symbols/code_ranges.h"
#include "symbols/dwarf_file.h"

struct line_file {
    const char *name;
    uint64_t folder;
    const char *whole_path; // for the caller to remember; starts as NULL
};

struct line_row {
    uint32_t file;
    uint32_t line;
    bool is_found;
};

// The table's program, stopped at a row.
struct line_machine {
    size_t offset; // of the next instruction
    uint64_t address;
    struct line_row row; // not found past the end of a sequence
};

struct line_table {
    const char *unit_folder;
    VECTOR(const char *) folders;
    VECTOR(struct line_file) files; // by DWARF's own numbers
    struct cursor program;
    const uint8_t *operand_counts;
    uint8_t instruction_size;
    int8_t line_base;
    uint8_t line_range;
    uint8_t opcode_base;

    bool is_indexed;
    code_ranges stretches; // of rows; an index is that of the bookmark at their first
    VECTOR(struct line_machine) bookmarks;
    // The last answer and the row after it, since addresses are mostly asked for in rising order.
    uint32_t last_stretch;
    struct line_machine last, next;
};

// A damaged table comes out empty.
void line_table_init(struct line_table *table, const struct dwarf_file *dwarf, uint64_t offset,
                     const char *unit_folder);
void line_table_deinit(struct line_table *table);

// Sequences that start below `code_start` are of code that the linker dropped.
struct line_row line_table_find(struct line_table *table, uint64_t code_start, uint64_t address);
// Several rows may share an address, and the first has the line that opens the function.
struct line_row line_table_opening_row(const struct line_table *table, uint64_t function_start);

// Normalised, and absolute unless the compiler was told to hide its folder. The caller frees it.
char *line_table_path(const struct line_table *table, const struct line_file *file);
