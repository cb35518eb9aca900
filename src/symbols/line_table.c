#include "symbols/line_table.h"

#include <dwarf.h>

enum { ROWS_PER_STRETCH = 32 };

struct header_reader {
    const struct dwarf_file *dwarf;
    struct cursor bytes;
    uint8_t offset_size;
};

static const char *string_at(struct cursor strings, uint64_t offset) {
    cursor_seek(&strings, offset);
    return cursor_string(&strings);
}

// Sets the string or the number, as the form has it.
static void read_field(struct header_reader *reader, uint64_t form, const char **string,
                       uint64_t *number) {
    struct cursor *bytes = &reader->bytes;
    switch (form) {
    case DW_FORM_string:
        *string = cursor_string(bytes);
        break;
    case DW_FORM_line_strp:
    case DW_FORM_strp:
        *string =
            string_at(form == DW_FORM_strp ? reader->dwarf->strings : reader->dwarf->line_strings,
                      dwarf_read_sized(bytes, reader->offset_size));
        break;
    case DW_FORM_udata:
        *number = cursor_varint(bytes);
        break;
    case DW_FORM_data1:
        *number = cursor_u8(bytes);
        break;
    case DW_FORM_data2:
        *number = cursor_u16(bytes);
        break;
    case DW_FORM_data4:
    case DW_FORM_data8:
        *number = dwarf_read_sized(bytes, form == DW_FORM_data8 ? 8 : 4);
        break;
    case DW_FORM_data16:
    case DW_FORM_block:
        cursor_bytes(bytes, form == DW_FORM_block ? cursor_varint(bytes) : 16);
        break;
    default:
        bytes->failed = true;
    }
}

// DWARF 5 describes the fields of an entry, then lists the entries.
static void read_described_list(struct header_reader *reader, struct line_table *table,
                                bool is_folders) {
    struct {
        uint64_t meaning, form;
    } fields[UINT8_MAX];
    uint8_t field_count = cursor_u8(&reader->bytes);
    for (size_t i = 0; i < field_count; i++) {
        fields[i].meaning = cursor_varint(&reader->bytes);
        fields[i].form = cursor_varint(&reader->bytes);
    }
    uint64_t count = cursor_varint(&reader->bytes);
    while (count-- > 0 && field_count && !reader->bytes.failed) {
        struct line_file entry = {.name = ""}, ignored;
        for (size_t i = 0; i < field_count; i++)
            read_field(reader, fields[i].form,
                       fields[i].meaning == DW_LNCT_path ? &entry.name : &ignored.name,
                       fields[i].meaning == DW_LNCT_directory_index ? &entry.folder
                                                                    : &ignored.folder);
        if (is_folders)
            vector_push(&table->folders, entry.name);
        else
            vector_push(&table->files, entry);
    }
}

// Before DWARF 5 both lists count from 1, and end with an empty name.
static void read_old_lists(struct cursor *bytes, struct line_table *table) {
    vector_push(&table->folders, table->unit_folder);
    for (const char *folder; *(folder = cursor_string(bytes));)
        vector_push(&table->folders, folder);
    vector_push(&table->files, (struct line_file){.name = ""});
    for (const char *name; *(name = cursor_string(bytes));) {
        vector_push(&table->files,
                    (struct line_file){.name = name, .folder = cursor_varint(bytes)});
        cursor_varint(bytes); // time
        cursor_varint(bytes); // size
    }
}

void line_table_init(struct line_table *table, const struct dwarf_file *dwarf, uint64_t offset,
                     const char *unit_folder) {
    *table = (struct line_table){.unit_folder = unit_folder};
    struct header_reader reader = {.dwarf = dwarf};
    struct cursor section = dwarf->lines, *header = &reader.bytes;
    cursor_seek(&section, offset);
    struct cursor unit = dwarf_read_unit(&section, &reader.offset_size);
    uint16_t version = cursor_u16(&unit);
    if (version >= 5)
        cursor_u16(&unit); // sizes of an address and a segment
    *header = cursor_slice(&unit, dwarf_read_sized(&unit, reader.offset_size));
    table->instruction_size = cursor_u8(header);
    cursor_bytes(header, version >= 4 ? 2 : 1); // operations per instruction, is_stmt
    table->line_base = (int8_t)cursor_u8(header);
    table->line_range = cursor_u8(header);
    table->opcode_base = cursor_u8(header);
    table->operand_counts = cursor_bytes(header, table->opcode_base - 1);
    if (version >= 5) {
        read_described_list(&reader, table, true);
        read_described_list(&reader, table, false);
    } else {
        read_old_lists(header, table);
    }
    if (header->failed || version < 2 || version > 5 || !table->line_range)
        line_table_deinit(table);
    else
        table->program = unit;
}

void line_table_deinit(struct line_table *table) {
    vector_deinit(&table->folders);
    vector_deinit(&table->files);
    vector_deinit(&table->stretches);
    vector_deinit(&table->bookmarks);
}

// Each of these two returns whether the instruction has made a row.
static bool run_extended(struct line_machine *machine, struct cursor *program) {
    struct cursor operands = cursor_slice(program, cursor_varint(program));
    uint8_t opcode = cursor_u8(&operands);
    if (opcode == DW_LNE_set_address)
        machine->address = dwarf_read_sized(&operands, cursor_left(&operands));
    machine->row.is_found = opcode != DW_LNE_end_sequence;
    return opcode == DW_LNE_end_sequence;
}

static ALWAYS_INLINE bool run_instruction(const struct line_table *table,
                                          struct line_machine *machine, struct cursor *program) {
    uint8_t opcode = cursor_u8(program);
    if (opcode >= table->opcode_base) {
        uint8_t step = opcode - table->opcode_base;
        machine->address += (uint64_t)(step / table->line_range) * table->instruction_size;
        machine->row.line += table->line_base + step % table->line_range;
        return true;
    }
    switch (opcode) {
    case 0:
        return run_extended(machine, program);
    case DW_LNS_copy:
        return true;
    case DW_LNS_advance_pc:
        machine->address += cursor_varint(program) * table->instruction_size;
        break;
    case DW_LNS_advance_line:
        machine->row.line += (uint32_t)cursor_sleb128(program);
        break;
    case DW_LNS_set_file:
        machine->row.file = cursor_varint(program);
        break;
    case DW_LNS_const_add_pc:
        machine->address +=
            (uint64_t)((255 - table->opcode_base) / table->line_range) * table->instruction_size;
        break;
    case DW_LNS_fixed_advance_pc:
        machine->address += cursor_u16(program);
        break;
    default:
        for (size_t i = 0; i < table->operand_counts[opcode - 1]; i++)
            cursor_varint(program);
    }
    return false;
}

// A zeroed machine stands before the first row. Returns false after the last.
static inline bool step_to_next_row(const struct line_table *table, struct line_machine *machine) {
    if (!machine->row.is_found)
        *machine = (struct line_machine){machine->offset, .row = {1, 1, true}};
    struct cursor program = table->program;
    cursor_bytes(&program, machine->offset);
    while (cursor_left(&program))
        if (run_instruction(table, machine, &program)) {
            machine->offset = program.at - table->program.at;
            return true;
        }
    return false;
}

static void add_stretch(struct line_table *table, struct line_machine first, uint64_t end) {
    if (first.address >= end)
        return;
    vector_push(&table->stretches,
                (struct code_range){first.address, end, .index = table->bookmarks.count});
    vector_push(&table->bookmarks, first);
}

static void index_rows(struct line_table *table, uint64_t code_start) {
    for (struct line_machine machine = {0}; step_to_next_row(table, &machine);) {
        bool is_dropped = machine.address < code_start;
        for (bool has_more = true; has_more && machine.row.is_found;) {
            struct line_machine first = machine;
            for (int i = 0; i < ROWS_PER_STRETCH && has_more && machine.row.is_found; i++)
                has_more = step_to_next_row(table, &machine);
            if (!is_dropped)
                add_stretch(table, first, machine.address);
        }
    }
    code_ranges_sort(&table->stretches);
    table->is_indexed = true;
}

struct line_row line_table_find(struct line_table *table, uint64_t code_start, uint64_t address) {
    if (!table->is_indexed)
        index_rows(table, code_start);
    const struct code_range *stretch = code_ranges_find_first(&table->stretches, address);
    if (!stretch)
        return (struct line_row){0};
    if (!table->last.row.is_found || stretch->index != table->last_stretch ||
        address < table->last.address)
        table->last = table->next = table->bookmarks.items[stretch->index];
    table->last_stretch = stretch->index;
    while (table->next.address <= address && table->next.row.is_found) {
        table->last = table->next;
        if (!step_to_next_row(table, &table->next))
            table->next.row.is_found = false;
    }
    return table->last.row;
}

struct line_row line_table_opening_row(const struct line_table *table, uint64_t function_start) {
    for (struct line_machine machine = {0}; step_to_next_row(table, &machine);)
        if (machine.row.is_found && machine.address == function_start)
            return machine.row;
    return (struct line_row){0};
}

// Drops empty parts, "." and "folder/..".
static char *normalised(const char *path) {
    SCOPED_TEXT clean = {0};
    text_append(&clean, *path == '/' ? "/" : "");
    size_t fixed_length = clean.length; // the root, or leading ".." parts
    for (size_t length; *path; path += length + (path[length] == '/')) {
        length = strcspn(path, "/");
        bool is_up = length == 2 && string_starts_with(path, "..");
        if (is_up && clean.length > fixed_length) {
            const char *slash = strrchr(clean.bytes + fixed_length, '/');
            text_truncate(&clean, slash ? (size_t)(slash - clean.bytes) : fixed_length);
        } else if (length > 1 || (length == 1 && *path != '.')) {
            bool at_root = string_equals(text_string(&clean), "/");
            if (is_up && at_root)
                continue;
            text_printf(&clean, "%s%.*s", clean.length && !at_root ? "/" : "", (int)length, path);
            if (is_up)
                fixed_length = clean.length;
        }
    }
    return string_copy(text_string(&clean));
}

char *line_table_path(const struct line_table *table, const struct line_file *file) {
    SCOPED_TEXT path = {0};
    if (*file->name && *file->name != '/' && file->folder < table->folders.count) {
        const char *folder = table->folders.items[file->folder];
        // Folder 0 is the unit's own, even where it is relative.
        if (*folder != '/' && *table->unit_folder && !string_equals(folder, table->unit_folder))
            text_printf(&path, "%s/", table->unit_folder);
        if (*folder)
            text_printf(&path, "%s/", folder);
    }
    text_append(&path, file->name);
    char *clean = normalised(text_string(&path));
    // ".." after a symbolic link leads elsewhere than it reads.
    if (*clean == '/' && strstr(path.bytes, "/../") && access(clean, F_OK) != 0) {
        char *real = realpath(path.bytes, NULL);
        if (real) {
            free(clean);
            return real;
        }
    }
    return clean;
}
