#include "symbols/dwarf_frames.h"

#include "symbols/debug_files.h"

#include <dwarf.h>
#include <sys/stat.h>

enum { MAX_DEPTH = 512 };

// Which unit holds each address.
struct unit_map {
    const uint64_t *addresses;
    size_t count;
    uint64_t code_start; // linkers point what they dropped at address 0 or 1
    struct claim {
        uint64_t unit_offset; // of its header, plus 1; 0 if unclaimed
        size_t address_index;
    } * claims;
};

// One unit's share of the addresses.
struct unit_walk {
    struct dwarf_module *module;
    struct dwarf_frames *frames;
    uint64_t code_start;
    const uint64_t *addresses;
    size_t count;
    uint32_t *scopes; // the innermost so far, for each address
    size_t count_without_scope;
    bool is_thorough; // also looks for functions inside functions and classes
};

void dwarf_frames_deinit(struct dwarf_frames *frames) {
    vector_deinit(&frames->scopes);
    free(frames->places);
}

// Of several units with the same inline function, the linker kept the first one's code.
static void claim_range(struct unit_map *map, uint64_t start, uint64_t end, uint64_t unit_offset) {
    if (start < map->code_start)
        return;
    for (size_t i = addresses_below(map->addresses, map->count, start);
         i < map->count && map->addresses[i] < end; i++)
        if (!map->claims[i].unit_offset)
            map->claims[i].unit_offset = unit_offset + 1;
}

static void claim_from_range_table(struct unit_map *map, struct cursor section,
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
        while (cursor_left(&set)) {
            uint64_t start = dwarf_read_sized(&set, address_size);
            claim_range(map, start, start + dwarf_read_sized(&set, address_size), unit_offset);
        }
    }
}

static bool find_unit_entry(Dwarf *dwarf, uint64_t unit_offset, Dwarf_Die *entry) {
    Dwarf_Off next;
    size_t header_size;
    return dwarf_nextcu(dwarf, unit_offset, &next, &header_size, NULL, NULL, NULL) == 0 &&
           dwarf_offdie(dwarf, unit_offset + header_size, entry);
}

// clang writes no .debug_aranges, so one binary may have it for some units only.
static void claim_addresses(struct unit_map *map, const struct dwarf_file *file) {
    SCOPED(id_map_deinit) struct id_map listed_units = {0};
    claim_from_range_table(map, file->unit_ranges, &listed_units);
    Dwarf_Off next;
    for (Dwarf_Off offset = 0;
         dwarf_nextcu(file->dwarf, offset, &next, NULL, NULL, NULL, NULL) == 0 && next > offset;
         offset = next) {
        uint32_t unused;
        Dwarf_Die unit;
        if (id_map_get(&listed_units, offset, &unused) ||
            !find_unit_entry(file->dwarf, offset, &unit))
            continue;
        Dwarf_Addr base, start, end;
        for (ptrdiff_t at = 0; (at = dwarf_ranges(&unit, at, &base, &start, &end)) > 0;)
            claim_range(map, start, end, offset);
    }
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

static uint32_t add_scope(struct unit_walk *walk, Dwarf_Die *entry, uint32_t parent) {
    struct dwarf_scope scope = {
        .function = dwarf_module_function(walk->module, entry), .parent = parent, .call_file = ""};
    if (parent) {
        const struct dwarf_scope *outer = &walk->frames->scopes.items[parent];
        scope.function.frame.is_unoptimized = outer->function.frame.is_unoptimized;
        scope.call_line = dwarf_number_of(entry, DW_AT_call_line);
        if (dwarf_hasattr(entry, DW_AT_call_file))
            scope.call_file =
                dwarf_module_file(walk->module, entry->cu, dwarf_number_of(entry, DW_AT_call_file));
        if (!*scope.function.frame.name || is_own_part(&scope, outer, entry))
            return parent;
    } else {
        Dwarf_Addr base, start, end;
        scope.function.frame.is_unoptimized =
            dwarf_ranges(entry, 0, &base, &start, &end) > 0 &&
            dwarf_module_is_unoptimized(walk->module, entry, start);
    }
    vector_push(&walk->frames->scopes, scope);
    return walk->frames->scopes.count - 1;
}

// Moves the addresses of `parent` that the entry covers into a new scope. False if there are none.
static bool enter_scope(struct unit_walk *walk, Dwarf_Die *entry, uint32_t parent,
                        uint32_t *scope) {
    bool is_entered = false;
    Dwarf_Addr base, start, end;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(entry, at, &base, &start, &end)) > 0;) {
        if (start < walk->code_start)
            continue;
        for (size_t i = addresses_below(walk->addresses, walk->count, start);
             i < walk->count && walk->addresses[i] < end; i++) {
            if (walk->scopes[i] != parent)
                continue;
            if (!is_entered)
                *scope = add_scope(walk, entry, parent);
            is_entered = true;
            walk->scopes[i] = *scope;
            walk->count_without_scope -= !parent;
        }
    }
    return is_entered;
}

static void find_inlined(struct unit_walk *walk, Dwarf_Die *entry, uint32_t scope, int depth) {
    Dwarf_Die child;
    for (int end = dwarf_child(entry, &child); !end && depth < MAX_DEPTH;
         end = dwarf_siblingof(&child, &child)) {
        int tag = dwarf_tag(&child);
        uint32_t inner = scope;
        if (tag == DW_TAG_lexical_block || tag == DW_TAG_try_block || tag == DW_TAG_catch_block ||
            (tag == DW_TAG_inlined_subroutine && enter_scope(walk, &child, scope, &inner)))
            find_inlined(walk, &child, inner, depth + 1);
    }
}

static void find_functions(struct unit_walk *walk, Dwarf_Die *entry, int depth) {
    Dwarf_Die child;
    for (int end = dwarf_child(entry, &child);
         !end && walk->count_without_scope && depth < MAX_DEPTH;
         end = dwarf_siblingof(&child, &child)) {
        int tag = dwarf_tag(&child);
        uint32_t scope;
        if (tag == DW_TAG_subprogram && enter_scope(walk, &child, 0, &scope))
            find_inlined(walk, &child, scope, 0);
        if (tag == DW_TAG_namespace || tag == DW_TAG_module || walk->is_thorough)
            find_functions(walk, &child, depth + 1);
    }
}

static bool is_special_file(const char *first, const char *second, const char *name) {
    SCOPED_FREE char *path = string_format("%s/%s/%s", first, second, name);
    struct stat status;
    return stat(path, &status) == 0 && !S_ISREG(status.st_mode);
}

// With -gsplit-dwarf, the functions are in a .dwo file, which libdw finds and checks by its id.
static void follow_split_unit(struct dwarf_module *module, Dwarf_Die *unit) {
    uint8_t type;
    if (dwarf_cu_info(unit->cu, NULL, &type, NULL, NULL, NULL, NULL, NULL) != 0 ||
        type != DW_UT_skeleton)
        return;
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

static void resolve_unit(struct dwarf_module *module, const struct unit_map *map,
                         const struct claim *claims, size_t count, struct dwarf_frames *frames) {
    Dwarf_Die unit;
    if (!find_unit_entry(module->main.dwarf, claims->unit_offset - 1, &unit))
        return;
    SCOPED_FREE uint64_t *addresses = NEW_ARRAY(uint64_t, count);
    SCOPED_FREE uint32_t *scopes = NEW_ARRAY(uint32_t, count);
    SCOPED_FREE struct line_row *rows = NEW_ARRAY(struct line_row, count);
    for (size_t i = 0; i < count; i++)
        addresses[i] = map->addresses[claims[i].address_index];
    Dwarf_CU *unit_with_lines = unit.cu;
    line_table_find(dwarf_module_line_table(module, unit_with_lines), map->code_start, addresses,
                    count, rows);

    follow_split_unit(module, &unit);
    struct unit_walk walk = {module, frames, map->code_start, addresses, count, scopes, count};
    if (!module->main.has_supplement) {
        find_functions(&walk, &unit, 0);
        walk.is_thorough = true;
        find_functions(&walk, &unit, 0);
    }

    for (size_t i = 0; i < count; i++)
        frames->places[claims[i].address_index] = (struct dwarf_place){
            .scope = scopes[i],
            .line = rows[i].line,
            .file =
                rows[i].is_found ? dwarf_module_file(module, unit_with_lines, rows[i].file) : NULL};
}

static int compare_claims(const void *left, const void *right) {
    const struct claim *a = left, *b = right;
    return COMPARE(a->unit_offset, b->unit_offset) ?: COMPARE(a->address_index, b->address_index);
}

static uint64_t lowest_code_address(const struct elf_file *binary) {
    uint64_t lowest = UINT64_MAX;
    for (struct elf_section section = {0}; elf_file_next_section(binary, &section);)
        if (section.header.sh_flags & SHF_EXECINSTR)
            lowest = MIN(lowest, section.header.sh_addr);
    return lowest == UINT64_MAX ? 2 : lowest;
}

void dwarf_frames_find(struct dwarf_module *module, const uint64_t *addresses, size_t count,
                       struct dwarf_frames *frames) {
    frames->places = NEW_ARRAY(struct dwarf_place, count);
    vector_resize(&frames->scopes, 1);
    SCOPED_FREE struct claim *claims = NEW_ARRAY(struct claim, count);
    for (size_t i = 0; i < count; i++)
        claims[i].address_index = i;
    struct unit_map map = {addresses, count, lowest_code_address(module->symbols->binary), claims};
    claim_addresses(&map, &module->main);
    qsort(claims, count, sizeof *claims, compare_claims);
    for (size_t first = 0, end; first < count; first = end) {
        for (end = first; end < count && claims[end].unit_offset == claims[first].unit_offset;)
            end++;
        if (claims[first].unit_offset)
            resolve_unit(module, &map, &claims[first], end - first, frames);
    }
}
