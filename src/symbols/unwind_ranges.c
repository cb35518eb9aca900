#include "symbols/unwind_ranges.h"

#include <dwarf.h>

enum { FORMAT_MASK = 0x0f, BASE_MASK = 0x70 };

static uint64_t read_value(struct cursor *cursor, uint8_t encoding) {
    switch (encoding & FORMAT_MASK) {
    case DW_EH_PE_uleb128:
        return cursor_varint(cursor);
    case DW_EH_PE_sleb128:
        return cursor_sleb128(cursor);
    case DW_EH_PE_udata2:
        return cursor_u16(cursor);
    case DW_EH_PE_sdata2:
        return (int16_t)cursor_u16(cursor);
    case DW_EH_PE_udata4:
        return cursor_u32(cursor);
    case DW_EH_PE_sdata4:
        return (int32_t)cursor_u32(cursor);
    default:
        return cursor_u64(cursor);
    }
}

// `cursor_address` is the virtual address of the cursor's start.
static uint64_t read_address(struct cursor *cursor, uint8_t encoding, uint64_t cursor_address) {
    uint64_t here = cursor_address + cursor_offset(cursor);
    return read_value(cursor, encoding) + ((encoding & BASE_MASK) == DW_EH_PE_pcrel ? here : 0);
}

// How the entries that share the common entry at `offset` write their addresses.
static uint8_t address_encoding(struct cursor table, uint64_t offset) {
    cursor_seek(&table, offset);
    struct cursor entry = cursor_slice(&table, cursor_u32(&table));
    uint32_t id = cursor_u32(&entry);
    uint8_t version = cursor_u8(&entry);
    const char *augmentation = cursor_string(&entry);
    cursor_varint(&entry);                                    // code alignment
    cursor_sleb128(&entry);                                   // data alignment
    version == 1 ? cursor_u8(&entry) : cursor_varint(&entry); // return address register
    if (entry.failed || id != 0)
        return DW_EH_PE_omit;
    for (const char *letter = augmentation; *letter; letter++) {
        if (*letter == 'z')
            cursor_varint(&entry);
        else if (*letter == 'L')
            cursor_u8(&entry);
        else if (*letter == 'P')
            read_value(&entry, cursor_u8(&entry));
        else if (*letter == 'R')
            return cursor_u8(&entry);
    }
    return DW_EH_PE_absptr;
}

static struct cursor find_table(const struct elf_file *binary, uint64_t *address) {
    struct elf_section section;
    if (elf_file_find_section(binary, ".eh_frame", &section)) {
        *address = section.header.sh_addr;
        return elf_file_section_bytes(binary, &section);
    }
    GElf_Phdr segment;
    if (!elf_file_find_segment(binary, PT_GNU_EH_FRAME, 0, &segment))
        return cursor_over(NULL, 0);
    struct cursor header = elf_file_bytes_at(binary, segment.p_vaddr);
    uint8_t encoding = cursor_u32(&header) >> 8;
    *address = read_address(&header, encoding, segment.p_vaddr);
    return header.failed ? header : elf_file_bytes_at(binary, *address);
}

void unwind_ranges_read(const struct elf_file *binary, code_ranges *ranges) {
    uint64_t table_address = 0, common_offset = UINT64_MAX;
    uint8_t encoding = DW_EH_PE_omit;
    struct cursor table = find_table(binary, &table_address);
    for (uint32_t length; (length = cursor_u32(&table));) {
        uint64_t offset = cursor_offset(&table);
        struct cursor entry = cursor_slice(&table, length);
        uint32_t distance_to_common = cursor_u32(&entry);
        if (distance_to_common == 0)
            continue;
        if (offset - distance_to_common != common_offset) {
            common_offset = offset - distance_to_common;
            encoding = address_encoding(table, common_offset);
        }
        uint64_t start = read_address(&entry, encoding, table_address + offset);
        uint64_t end = start + read_value(&entry, encoding);
        if (!entry.failed && encoding != DW_EH_PE_omit && start < end)
            vector_push(ranges, (struct code_range){.start = start, .end = end});
    }
    code_ranges_sort(ranges);
}
