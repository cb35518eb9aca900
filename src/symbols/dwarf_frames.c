#include "symbols/dwarf_frames.h"

#include "symbols/debug_files.h"

#include <dwarf.h>
#include <sys/stat.h>

enum { MAX_DEPTH = 512 };

struct dwarf_unit {
    uint64_t offset; // of its header
    Dwarf_CU *lines; // its own or its skeleton's; NULL until it is read
    Dwarf_Die entry;
    code_ranges functions;
    code_ranges nested_functions; // those above, and those inside functions and classes
    bool has_nested_functions;
};

// A compiled function or an inlined call.
struct dwarf_branch {
    Dwarf_Die entry;
    uint32_t scope; // 0 until it is read
    code_ranges inlined;
};

void dwarf_frames_deinit(struct dwarf_frames *frames) {
    vector_for_each (unit, &frames->units) {
        vector_deinit(&unit->functions);
        vector_deinit(&unit->nested_functions);
    }
    vector_for_each (branch, &frames->branches)
        vector_deinit(&branch->inlined);
    vector_deinit(&frames->units);
    vector_deinit(&frames->branches);
    vector_deinit(&frames->unit_ranges);
    vector_deinit(&frames->scopes);
}

static void add_range(const struct dwarf_frames *frames, code_ranges *ranges,
                      struct code_range range) {
    if (range.start >= frames->code_start && range.start < range.end)
        vector_push(ranges, range);
}

// Returns whether the entry has any code.
static bool add_ranges_of(const struct dwarf_frames *frames, Dwarf_Die *entry, uint32_t index,
                          code_ranges *ranges) {
    size_t count_before = ranges->count;
    for (struct entry_ranges own = {&frames->module->package, entry}; entry_ranges_next(&own);)
        add_range(frames, ranges, (struct code_range){own.start, own.end, .index = index});
    return ranges->count > count_before;
}

static uint32_t add_unit(struct dwarf_frames *frames, uint64_t offset) {
    vector_push(&frames->units, (struct dwarf_unit){offset});
    return frames->units.count - 1;
}

static void read_range_table(struct dwarf_frames *frames, struct cursor section,
                             struct id_map *listed_units) {
    while (cursor_left(&section)) {
        uint8_t offset_size;
        struct cursor set = dwarf_read_unit(&section, &offset_size);
        cursor_u16(&set); // version
        uint64_t unit_offset = dwarf_read_sized(&set, offset_size);
        uint8_t address_size = cursor_u8(&set);
        if (cursor_u8(&set) != 0 || (address_size != 4 && address_size != 8))
            continue;
        size_t length_size = offset_size == 8 ? 12 : 4;
        cursor_seek(&set,
                    align_up(length_size + cursor_offset(&set), 2 * address_size) - length_size);
        id_map_set(listed_units, unit_offset, 0);
        for (uint32_t unit = add_unit(frames, unit_offset); cursor_left(&set);) {
            uint64_t start = dwarf_read_sized(&set, address_size);
            uint64_t end = start + dwarf_read_sized(&set, address_size);
            add_range(frames, &frames->unit_ranges, (struct code_range){start, end, .index = unit});
        }
    }
}

static bool find_unit_entry(Dwarf *dwarf, uint64_t unit_offset, Dwarf_Die *entry) {
    Dwarf_Off next;
    size_t header_size;
    return dwarf_nextcu(dwarf, unit_offset, &next, &header_size, NULL, NULL, NULL) == 0 &&
           dwarf_offdie(dwarf, unit_offset + header_size, entry);
}

static uint64_t lowest_code_address(const struct elf_file *binary) {
    uint64_t lowest = UINT64_MAX;
    for (struct elf_section section = {0}; elf_file_next_section(binary, &section);)
        if (section.header.sh_flags & SHF_EXECINSTR)
            lowest = MIN(lowest, section.header.sh_addr);
    return lowest == UINT64_MAX ? 2 : lowest;
}

// clang writes no .debug_aranges, so one binary may have it for some units only.
static void list_units(struct dwarf_frames *frames) {
    const struct dwarf_file *file = &frames->module->main;
    frames->code_start = lowest_code_address(frames->module->symbols->binary);
    vector_resize(&frames->scopes, 1);
    SCOPED(id_map_deinit) struct id_map listed_units = {0};
    read_range_table(frames, file->unit_ranges, &listed_units);
    Dwarf_Off next;
    for (Dwarf_Off offset = 0;
         dwarf_nextcu(file->dwarf, offset, &next, NULL, NULL, NULL, NULL) == 0 && next > offset;
         offset = next) {
        uint32_t unused;
        Dwarf_Die unit;
        if (!id_map_get(&listed_units, offset, &unused) &&
            find_unit_entry(file->dwarf, offset, &unit))
            add_ranges_of(frames, &unit, add_unit(frames, offset), &frames->unit_ranges);
    }
    code_ranges_sort(&frames->unit_ranges);
}

// gcc splits a function, inlines the part back, and describes that as a call at the definition.
static bool is_own_part(const struct dwarf_scope *scope, const struct dwarf_scope *parent,
                        Dwarf_Die *entry) {
    const struct symbol_frame *inner = &scope->function.frame, *outer = &parent->function.frame;
    uint64_t column = dwarf_number_of(entry, DW_AT_call_column);
    return inner->signature == outer->signature &&
           inner->definition_line == outer->definition_line &&
           scope->call_line == inner->definition_line &&
           column == dwarf_number_of(entry, DW_AT_decl_column);
}

static uint32_t add_scope(struct dwarf_frames *frames, Dwarf_Die *entry, uint32_t parent) {
    struct dwarf_scope scope = {.function = dwarf_module_function(frames->module, entry),
                                .parent = parent,
                                .call_file = ""};
    if (parent) {
        const struct dwarf_scope *outer = &frames->scopes.items[parent];
        scope.function.frame.is_unoptimized = outer->function.frame.is_unoptimized;
        scope.call_line = dwarf_number_of(entry, DW_AT_call_line);
        if (dwarf_hasattr(entry, DW_AT_call_file))
            scope.call_file = dwarf_module_file(frames->module, entry->cu,
                                                dwarf_number_of(entry, DW_AT_call_file));
        if (!*scope.function.frame.name || is_own_part(&scope, outer, entry))
            return parent;
    } else {
        struct entry_ranges first = {&frames->module->package, entry};
        scope.function.frame.is_unoptimized =
            entry_ranges_next(&first) &&
            dwarf_module_is_unoptimized(frames->module, entry, first.start);
    }
    vector_push(&frames->scopes, scope);
    return frames->scopes.count - 1;
}

static void add_branch(struct dwarf_frames *frames, Dwarf_Die *entry, code_ranges *ranges) {
    if (add_ranges_of(frames, entry, frames->branches.count, ranges))
        vector_push(&frames->branches, (struct dwarf_branch){*entry});
}

static void list_inlined(struct dwarf_frames *frames, Dwarf_Die *entry, int depth,
                         code_ranges *ranges) {
    Dwarf_Die child;
    for (int end = dwarf_child(entry, &child); !end && depth < MAX_DEPTH;
         end = dwarf_siblingof(&child, &child)) {
        int tag = dwarf_tag(&child);
        if (tag == DW_TAG_inlined_subroutine)
            add_branch(frames, &child, ranges);
        else if (tag == DW_TAG_lexical_block || tag == DW_TAG_try_block ||
                 tag == DW_TAG_catch_block)
            list_inlined(frames, &child, depth + 1, ranges);
    }
}

static void list_functions(struct dwarf_frames *frames, Dwarf_Die *entry, bool is_thorough,
                           int depth, code_ranges *ranges) {
    Dwarf_Die child;
    for (int end = dwarf_child(entry, &child); !end && depth < MAX_DEPTH;
         end = dwarf_siblingof(&child, &child)) {
        int tag = dwarf_tag(&child);
        if (tag == DW_TAG_subprogram)
            add_branch(frames, &child, ranges);
        if (tag == DW_TAG_namespace || tag == DW_TAG_module || is_thorough)
            list_functions(frames, &child, is_thorough, depth + 1, ranges);
    }
    if (!depth)
        code_ranges_sort(ranges);
}

static bool is_special_file(const char *first, const char *second, const char *name) {
    SCOPED_FREE char *path = string_format("%s/%s/%s", first, second, name);
    struct stat status;
    return stat(path, &status) == 0 && !S_ISREG(status.st_mode);
}

// With -gsplit-dwarf, the functions are in a package, or else in a .dwo file, which libdw finds and
// checks by its id.
static void follow_split_unit(struct dwarf_module *module, Dwarf_Die *unit) {
    uint8_t type;
    if (dwarf_cu_info(unit->cu, NULL, &type, NULL, NULL, NULL, NULL, NULL) != 0 ||
        type != DW_UT_skeleton)
        return;
    Dwarf_CU *skeleton = unit->cu;
    if (dwarf_package_follow(&module->package, &module->main, unit)) {
        dwarf_module_link_split_unit(module, skeleton, unit->cu);
        return;
    }
    const char *name =
        dwarf_string_of(unit, DW_AT_dwo_name) ?: dwarf_string_of(unit, DW_AT_GNU_dwo_name);
    const char *folder = dwarf_string_of(unit, DW_AT_comp_dir) ?: "";
    SCOPED_FREE char *home = real_folder_of(module->path);
    // libdw would wait forever on a FIFO at any of the paths that it tries.
    if (!name || is_special_file("", "", name) || is_special_file(home, "", name) ||
        is_special_file(*folder == '/' ? "" : home, folder, name))
        return;
    Dwarf_Die split;
    if (dwarf_cu_info(unit->cu, NULL, NULL, NULL, &split, NULL, NULL, NULL) != 0 || !split.cu)
        return;
    dwarf_module_link_split_unit(module, unit->cu, split.cu);
    *unit = split;
}

static bool read_unit(struct dwarf_frames *frames, struct dwarf_unit *unit) {
    struct dwarf_module *module = frames->module;
    if (!find_unit_entry(module->main.dwarf, unit->offset, &unit->entry))
        return false;
    unit->lines = unit->entry.cu;
    follow_split_unit(module, &unit->entry);
    list_functions(frames, &unit->entry, false, 0, &unit->functions);
    return true;
}

// Few functions stand inside others, and looking there means reading the whole unit.
static const struct code_range *function_at(struct dwarf_frames *frames, struct dwarf_unit *unit,
                                            uint64_t address) {
    const struct code_range *function = code_ranges_find_first(&unit->functions, address);
    if (function)
        return function;
    if (!unit->has_nested_functions)
        list_functions(frames, &unit->entry, true, 0, &unit->nested_functions);
    unit->has_nested_functions = true;
    return code_ranges_find_first(&unit->nested_functions, address);
}

static const struct dwarf_branch *read_branch(struct dwarf_frames *frames, uint32_t index,
                                              uint32_t parent_scope) {
    struct dwarf_branch branch = frames->branches.items[index];
    if (!branch.scope) {
        branch.scope = add_scope(frames, &branch.entry, parent_scope);
        list_inlined(frames, &branch.entry, 0, &branch.inlined);
        code_ranges_sort(&branch.inlined);
        frames->branches.items[index] = branch;
    }
    return &frames->branches.items[index];
}

struct dwarf_place dwarf_frames_find(struct dwarf_frames *frames, uint64_t address) {
    if (!frames->scopes.count)
        list_units(frames);
    // Of several units with the same inline function, the linker kept the first one's code.
    const struct code_range *range = code_ranges_find_first(&frames->unit_ranges, address);
    struct dwarf_unit *unit = range ? &frames->units.items[range->index] : NULL;
    if (!unit || (!unit->lines && !read_unit(frames, unit)))
        return (struct dwarf_place){0};
    struct line_row row = line_table_find(dwarf_module_line_table(frames->module, unit->lines),
                                          frames->code_start, address);
    struct dwarf_place place = {
        .line = row.line,
        .file = row.is_found ? dwarf_module_file(frames->module, unit->lines, row.file) : NULL};
    range = function_at(frames, unit, address);
    for (int depth = 0; range && depth < MAX_DEPTH; depth++) {
        const struct dwarf_branch *branch = read_branch(frames, range->index, place.scope);
        place.scope = branch->scope;
        range = code_ranges_find_first(&branch->inlined, address);
    }
    return place;
}
