#include "symbols/dwarf_package.h"

#include "symbols/dwarf_names.h"

#include <dwarf.h>

enum { RANGE_LISTS_HEADER_BYTES = 12, ADDRESS_BYTES = 8 };

struct package_unit {
    struct dwarf_file file;
    uint16_t version;
    uint64_t base_address;
    struct cursor addresses, ranges;
};

// One unit's row in the package's index.
struct index_row {
    uint32_t column_count;
    struct cursor kinds, offsets, sizes;
};

void dwarf_package_deinit(struct dwarf_package *package) {
    vector_for_each (unit, &package->units)
        dwarf_file_deinit(&unit->file);
    vector_deinit(&package->units);
    id_map_deinit(&package->unit_of_dwarf);
    elf_file_deinit(&package->file);
}

static struct cursor from_offset(struct cursor bytes, uint64_t offset) {
    cursor_seek(&bytes, offset);
    return cursor_slice(&bytes, cursor_left(&bytes));
}

static struct cursor unpacked_section(const struct elf_file *file, const char *name) {
    struct elf_section section;
    if (!elf_file_find_section(file, name, &section) ||
        (section.header.sh_flags & SHF_COMPRESSED && elf_compress(section.handle, 0, 0) < 0))
        return cursor_over(NULL, 0);
    Elf_Data *data = elf_getdata(section.handle, NULL);
    return cursor_over(data ? data->d_buf : NULL, data ? data->d_size : 0);
}

// The index is a hash table of ids, then a table of offsets and one of sizes (DWARF 5, 7.3.5.3).
static bool find_row(struct cursor index, uint64_t id, struct index_row *row) {
    cursor_u32(&index); // version
    row->column_count = cursor_u32(&index);
    uint64_t row_bytes = 4 * (uint64_t)row->column_count;
    uint64_t row_count = cursor_u32(&index), slot_count = cursor_u32(&index);
    struct cursor ids = cursor_slice(&index, 8 * slot_count);
    struct cursor numbers = cursor_slice(&index, 4 * slot_count);
    row->kinds = cursor_slice(&index, row_bytes);
    for (uint64_t i = 0, slot = id; i < slot_count && !index.failed; i++, slot += id >> 32 | 1) {
        cursor_seek(&ids, 8 * (slot & (slot_count - 1)));
        cursor_seek(&numbers, 4 * (slot & (slot_count - 1)));
        uint64_t number = cursor_u32(&numbers);
        if (!number)
            break;
        if (cursor_u64(&ids) == id) {
            cursor_bytes(&index, (number - 1) * row_bytes);
            row->offsets = index;
            cursor_bytes(&index, row_count * row_bytes);
            row->sizes = index;
            return !index.failed;
        }
    }
    return false;
}

static struct cursor contribution(const struct dwarf_package *package, struct index_row row,
                                  uint32_t kind, const char *section_name) {
    for (uint32_t column = 0; column < row.column_count; column++) {
        uint32_t offset = cursor_u32(&row.offsets), size = cursor_u32(&row.sizes);
        if (cursor_u32(&row.kinds) != kind)
            continue;
        struct cursor rest = from_offset(unpacked_section(&package->file, section_name), offset);
        return cursor_slice(&rest, size);
    }
    return cursor_over(NULL, 0);
}

bool dwarf_package_follow(struct dwarf_package *package, const struct dwarf_file *main,
                          Dwarf_Die *entry) {
    struct package_unit unit = {0};
    struct index_row row;
    uint64_t id;
    if (dwarf_cu_info(entry->cu, &unit.version, NULL, NULL, NULL, &id, NULL, NULL) != 0 ||
        !find_row(unpacked_section(&package->file, ".debug_cu_index"), id, &row))
        return false;
    dwarf_lowpc(entry, &unit.base_address);
    unit.addresses =
        from_offset(main->addresses, dwarf_number_of(entry, DW_AT_addr_base)
                                         ?: dwarf_number_of(entry, DW_AT_GNU_addr_base));
    unit.ranges = unit.version >= 5
                      ? contribution(package, row, DW_SECT_RNGLISTS, ".debug_rnglists.dwo")
                      : from_offset(main->ranges, dwarf_number_of(entry, DW_AT_GNU_ranges_base));
    const struct dwarf_section sections[] = {
        {"info", contribution(package, row, DW_SECT_INFO, ".debug_info.dwo")},
        {"abbrev", contribution(package, row, DW_SECT_ABBREV, ".debug_abbrev.dwo")},
        {"str_offsets", contribution(package, row, DW_SECT_STR_OFFSETS, ".debug_str_offsets.dwo")},
        {"str", unpacked_section(&package->file, ".debug_str.dwo")},
        {"addr", unit.addresses}};
    Dwarf_CU *split;
    Dwarf_Die split_entry;
    if (!dwarf_file_open_sections(&unit.file, sections, ARRAY_COUNT(sections)) ||
        dwarf_get_units(unit.file.dwarf, NULL, &split, NULL, NULL, &split_entry, NULL) != 0 ||
        !split_entry.cu) {
        dwarf_file_deinit(&unit.file);
        return false;
    }
    id_map_set(&package->unit_of_dwarf, (uintptr_t)unit.file.dwarf, package->units.count);
    vector_push(&package->units, unit);
    *entry = split_entry;
    return true;
}

static uint64_t read_indexed_address(const struct package_unit *unit, struct cursor *list) {
    struct cursor address = from_offset(unit->addresses, ADDRESS_BYTES * cursor_varint(list));
    return cursor_u64(&address);
}

static bool read_range(const struct package_unit *unit, struct cursor *list,
                       struct entry_ranges *ranges) {
    for (;;) {
        uint8_t kind = cursor_u8(list);
        if (kind == DW_RLE_base_addressx) {
            ranges->base = read_indexed_address(unit, list);
        } else if (kind == DW_RLE_offset_pair) {
            ranges->start = ranges->base + cursor_varint(list);
            ranges->end = ranges->base + cursor_varint(list);
            return true;
        } else if (kind == DW_RLE_startx_endx || kind == DW_RLE_startx_length) {
            ranges->start = read_indexed_address(unit, list);
            ranges->end = kind == DW_RLE_startx_endx ? read_indexed_address(unit, list)
                                                     : ranges->start + cursor_varint(list);
            return true;
        } else { // the end: the other kinds need relocations, which a split unit cannot have
            return false;
        }
    }
}

static bool read_old_range(struct cursor *list, struct entry_ranges *ranges) {
    uint64_t start;
    while ((start = cursor_u64(list)) == UINT64_MAX)
        ranges->base = cursor_u64(list);
    uint64_t end = cursor_u64(list);
    ranges->start = ranges->base + start;
    ranges->end = ranges->base + end;
    return start || end;
}

static uint64_t list_offset(const struct package_unit *unit, Dwarf_Attribute *attribute) {
    struct cursor info = unit->file.entries;
    cursor_seek(&info, attribute->valp - info.start);
    if (attribute->form != DW_FORM_rnglistx)
        return cursor_u32(&info);
    struct cursor offset =
        from_offset(unit->ranges, RANGE_LISTS_HEADER_BYTES + 4 * cursor_varint(&info));
    return RANGE_LISTS_HEADER_BYTES + cursor_u32(&offset);
}

bool entry_ranges_next(struct entry_ranges *ranges) {
    const struct dwarf_package *package = ranges->package;
    Dwarf_Attribute attribute;
    uint32_t index;
    if (!id_map_get(&package->unit_of_dwarf, (uintptr_t)dwarf_cu_getdwarf(ranges->entry->cu),
                    &index) ||
        !dwarf_attr(ranges->entry, DW_AT_ranges, &attribute)) {
        ranges->position = dwarf_ranges(ranges->entry, ranges->position, &ranges->base,
                                        &ranges->start, &ranges->end);
        return ranges->position > 0;
    }
    const struct package_unit *unit = &package->units.items[index];
    struct cursor list = unit->ranges;
    if (!ranges->position)
        ranges->base = unit->base_address;
    cursor_seek(&list,
                ranges->position ? (uint64_t)ranges->position : list_offset(unit, &attribute));
    bool is_range =
        unit->version >= 5 ? read_range(unit, &list, ranges) : read_old_range(&list, ranges);
    ranges->position = (ptrdiff_t)cursor_offset(&list);
    return is_range && !list.failed;
}
