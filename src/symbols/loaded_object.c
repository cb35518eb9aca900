#include "symbols/loaded_object.h"

#include "arch/instruction_set.h"
#include "base/safe/cursor.h"

#include <elf.h>

struct object_image {
    uint8_t *bytes;
    size_t size;
    Elf64_Ehdr header;
};

// False too if the section's contents lie outside the image.
static bool read_section(const struct object_image *image, size_t index, Elf64_Shdr *section) {
    struct cursor bytes = cursor_over(image->bytes, image->size);
    cursor_seek(&bytes, image->header.e_shoff + index * sizeof *section);
    return index < image->header.e_shnum && cursor_copy(&bytes, section, sizeof *section) &&
           section->sh_offset <= image->size &&
           section->sh_size <= image->size - section->sh_offset;
}

static void place_symbols(const struct object_image *image, const Elf64_Shdr *table) {
    for (size_t i = 0; i < table->sh_size / sizeof(Elf64_Sym); i++) {
        uint8_t *at = image->bytes + table->sh_offset + i * sizeof(Elf64_Sym);
        Elf64_Sym symbol;
        Elf64_Shdr home;
        memcpy(&symbol, at, sizeof symbol);
        if (read_section(image, symbol.st_shndx, &home) && (home.sh_flags & SHF_ALLOC))
            symbol.st_value += home.sh_addr;
        memcpy(at, &symbol, sizeof symbol);
    }
}

// DWARF needs only absolute relocations. 0 for any other.
static size_t relocated_bytes(unsigned machine, unsigned type) {
    const struct instruction_set *set = instruction_set_of(machine);
    return !set                                 ? 0
           : type == set->relocation_of_64_bits ? 8
           : type == set->relocation_of_32_bits ? 4
                                                : 0;
}

static void relocate(const struct object_image *image, const Elf64_Shdr *table) {
    Elf64_Shdr target, symbols;
    if (!read_section(image, table->sh_info, &target) || (target.sh_flags & SHF_ALLOC) ||
        !read_section(image, table->sh_link, &symbols))
        return;
    struct cursor entries = cursor_over(image->bytes + table->sh_offset, table->sh_size);
    for (Elf64_Rela entry; cursor_copy(&entries, &entry, sizeof entry);) {
        size_t size = relocated_bytes(image->header.e_machine, ELF64_R_TYPE(entry.r_info));
        struct cursor at = cursor_over(image->bytes + symbols.sh_offset, symbols.sh_size);
        Elf64_Sym symbol;
        cursor_seek(&at, ELF64_R_SYM(entry.r_info) * sizeof symbol);
        if (!cursor_copy(&at, &symbol, sizeof symbol) || entry.r_offset > target.sh_size ||
            size > target.sh_size - entry.r_offset)
            continue;
        uint64_t value = symbol.st_value + entry.r_addend;
        memcpy(image->bytes + target.sh_offset + entry.r_offset, &value, size);
    }
}

bool loaded_object_link(uint8_t *bytes, size_t size, address_ranges *code) {
    struct object_image image = {bytes, size};
    struct cursor start = cursor_over(bytes, size);
    if (!cursor_copy(&start, &image.header, sizeof image.header) ||
        memcmp(bytes, ELFMAG, SELFMAG) != 0 || bytes[EI_CLASS] != ELFCLASS64 ||
        bytes[EI_DATA] != ELFDATA2LSB || bytes[EI_VERSION] != EV_CURRENT)
        return false;
    bool has_symbols = false, is_relocatable = image.header.e_type == ET_REL;
    Elf64_Shdr section;
    for (size_t i = 1; i < image.header.e_shnum; i++) {
        if (!read_section(&image, i, &section))
            continue;
        has_symbols |= section.sh_type == SHT_SYMTAB;
        if (section.sh_type == SHT_SYMTAB && is_relocatable)
            place_symbols(&image, &section);
        if ((section.sh_flags & SHF_EXECINSTR) && section.sh_addr && section.sh_size)
            vector_push(code,
                        (struct address_range){section.sh_addr, section.sh_addr + section.sh_size});
    }
    for (size_t i = 1; i < image.header.e_shnum && is_relocatable; i++)
        if (read_section(&image, i, &section) && section.sh_type == SHT_RELA)
            relocate(&image, &section);
    return has_symbols && code->count;
}
