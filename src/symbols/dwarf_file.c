// libdw would inflate every compressed section with zlib, wanted or not, and cannot read zstd
// before 0.189. For Debian's libc that is most of a report's time. So the sections that names and
// lines need are unpacked here, with libdeflate, into an ELF image that libdw then opens.
#include "symbols/dwarf_file.h"

#include "base/parallel.h"
#include "base/vector.h"

#include <endian.h>
#include <libdeflate.h>
#include <zstd.h>

enum packing { PACKING_NONE = 0, PACKING_ZLIB = 1, PACKING_ZSTD = 2 }; // as ELFCOMPRESS_

enum { MAX_PACKING_RATIO = 1100 }; // deflate's limit; a damaged header may claim any size

static const char *const NEEDED[] = {"info",     "abbrev", "line",    "str",   "line_str",   "addr",
                                     "rnglists", "ranges", "aranges", "types", "str_offsets"};

struct section_piece {
    const char *kind; // one of NEEDED
    struct cursor packed;
    uint32_t packing;
    uint64_t size;
    uint8_t *destination;
    bool is_whole;
};

struct pieces {
    struct section_piece items[ARRAY_COUNT(NEEDED)];
    size_t count;
};

bool elf_file_has_dwarf(const struct elf_file *file) {
    struct elf_section section;
    return elf_file_find_section(file, ".debug_info", &section) ||
           elf_file_find_section(file, ".zdebug_info", &section);
}

static bool find_piece(const struct elf_file *file, const char *kind, struct section_piece *piece) {
    SCOPED_FREE char *name = string_format(".debug_%s", kind);
    SCOPED_FREE char *old_style_name = string_format(".zdebug_%s", kind);
    struct elf_section section;
    bool is_old_style = !elf_file_find_section(file, name, &section);
    if (is_old_style && !elf_file_find_section(file, old_style_name, &section))
        return false;
    *piece = (struct section_piece){.kind = kind, .packed = elf_file_section_bytes(file, &section)};
    piece->size = cursor_left(&piece->packed);
    if (is_old_style) {
        cursor_bytes(&piece->packed, strlen("ZLIB"));
        piece->packing = PACKING_ZLIB;
        piece->size = be64toh(cursor_u64(&piece->packed));
    } else if (section.header.sh_flags & SHF_COMPRESSED) {
        uint8_t word_size = gelf_getclass(file->elf) == ELFCLASS64 ? 8 : 4;
        piece->packing = (uint32_t)dwarf_read_sized(&piece->packed, word_size);
        piece->size = dwarf_read_sized(&piece->packed, word_size);
        dwarf_read_sized(&piece->packed, word_size); // alignment
    }
    return piece->size && piece->size / MAX_PACKING_RATIO < cursor_left(&piece->packed);
}

static void unpack_piece(size_t index, void *context) {
    struct section_piece *piece = &((struct pieces *)context)->items[index];
    const uint8_t *packed = piece->packed.at;
    size_t packed_size = cursor_left(&piece->packed);
    if (piece->packing == PACKING_NONE) {
        piece->is_whole = cursor_copy(&piece->packed, piece->destination, piece->size);
    } else if (piece->packing == PACKING_ZSTD) {
        piece->is_whole =
            ZSTD_decompress(piece->destination, piece->size, packed, packed_size) == piece->size;
    } else if (piece->packing == PACKING_ZLIB) {
        struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
        piece->is_whole = inflater && libdeflate_zlib_decompress(inflater, packed, packed_size,
                                                                 piece->destination, piece->size,
                                                                 NULL) == LIBDEFLATE_SUCCESS;
        libdeflate_free_decompressor(inflater);
    }
}

// The start of the image; the pieces follow it.
struct image_head {
    Elf64_Ehdr file;
    Elf64_Shdr sections[2 + ARRAY_COUNT(NEEDED)]; // none, the names, then the pieces
    char names[32 * ARRAY_COUNT(NEEDED)];
};

static void describe_pieces(struct image_head *head, const struct pieces *pieces) {
    head->file = (Elf64_Ehdr){
        .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
        .e_type = ET_DYN,
        .e_version = EV_CURRENT,
        .e_ehsize = sizeof head->file,
        .e_shoff = offsetof(struct image_head, sections),
        .e_shentsize = sizeof(Elf64_Shdr),
        .e_shnum = 2 + pieces->count,
        .e_shstrndx = 1};
    head->sections[1] = (Elf64_Shdr){.sh_type = SHT_STRTAB,
                                     .sh_offset = offsetof(struct image_head, names),
                                     .sh_size = sizeof head->names};
    for (size_t i = 0, name = 1; i < pieces->count; i++) {
        const struct section_piece *piece = &pieces->items[i];
        head->sections[2 + i] = (Elf64_Shdr){.sh_name = name,
                                             .sh_type = piece->is_whole ? SHT_PROGBITS : SHT_NOBITS,
                                             .sh_offset = piece->destination - (uint8_t *)head,
                                             .sh_size = piece->size};
        name += 1 + sprintf(head->names + name, ".debug_%s", piece->kind);
    }
}

static size_t image_bytes(const struct pieces *pieces) {
    size_t size = sizeof(struct image_head);
    for (size_t i = 0; i < pieces->count; i++)
        size += pieces->items[i].size + 1; // a NUL after each: libdw trusts strings to end
    return size;
}

static bool unpack(struct pieces *pieces, struct elf_file *unpacked) {
    size_t size = image_bytes(pieces);
    struct image_head *head = calloc(1, size); // too much for memory only costs the DWARF
    if (!head)
        return false;
    uint8_t *next = (uint8_t *)(head + 1);
    for (size_t i = 0; i < pieces->count; next += pieces->items[i++].size + 1)
        pieces->items[i].destination = next;
    parallel_for(pieces->count, unpack_piece, pieces);
    describe_pieces(head, pieces);
    return elf_file_from_image(unpacked, head, size);
}

static bool is_usable_in_place(const struct section_piece *piece) {
    bool holds_strings = string_ends_with(piece->kind, "str");
    return piece->packing == PACKING_NONE && (!holds_strings || piece->packed.end[-1] == '\0');
}

// Returns whether they must be copied into an image.
static bool find_pieces(const struct elf_file *file, struct pieces *pieces) {
    // Given a link to a shared file, libdw would open whatever is there, unchecked.
    struct elf_section link;
    bool needs_image = elf_file_find_section(file, ".gnu_debugaltlink", &link);
    for (size_t i = 0; i < ARRAY_COUNT(NEEDED); i++)
        if (find_piece(file, NEEDED[i], &pieces->items[pieces->count]))
            needs_image |= !is_usable_in_place(&pieces->items[pieces->count++]);
    return needs_image;
}

uint64_t dwarf_file_unpacked_bytes(const struct elf_file *file) {
    struct pieces pieces = {0};
    return find_pieces(file, &pieces) ? image_bytes(&pieces) : 0;
}

bool dwarf_file_open(struct dwarf_file *dwarf, const struct elf_file *file) {
    *dwarf = (struct dwarf_file){0};
    struct pieces pieces = {0};
    bool needs_image = find_pieces(file, &pieces);
    if (!pieces.count || (needs_image && !unpack(&pieces, &dwarf->unpacked)))
        return false;
    if (needs_image)
        file = &dwarf->unpacked;
    dwarf->dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
    dwarf->unit_ranges = elf_file_named_bytes(file, ".debug_aranges");
    dwarf->addresses = elf_file_named_bytes(file, ".debug_addr");
    dwarf->ranges = elf_file_named_bytes(file, ".debug_ranges");
    dwarf->lines = elf_file_named_bytes(file, ".debug_line");
    dwarf->strings = elf_file_named_bytes(file, ".debug_str");
    dwarf->line_strings = elf_file_named_bytes(file, ".debug_line_str");
    return dwarf->dwarf != NULL;
}

// The image has only empty sections, and libelf is then told where their data is.
bool dwarf_file_open_sections(struct dwarf_file *dwarf, const struct dwarf_section *sections,
                              size_t count) {
    *dwarf = (struct dwarf_file){.entries = sections->bytes};
    struct image_head *head = NEW(struct image_head);
    struct pieces pieces = {.count = count};
    for (size_t i = 0; i < count; i++)
        pieces.items[i] = (struct section_piece){sections[i].kind, .destination = (uint8_t *)head,
                                                 .is_whole = true};
    describe_pieces(head, &pieces);
    if (!elf_file_from_image(&dwarf->unpacked, head, sizeof *head))
        return false;
    for (size_t i = 0; i < count; i++) {
        struct cursor bytes = sections[i].bytes;
        Elf_Data *data = elf_getdata(elf_getscn(dwarf->unpacked.elf, 2 + i), NULL);
        if (!data || !cursor_left(&bytes) ||
            (string_equals(sections[i].kind, "str") && bytes.end[-1]))
            continue;
        data->d_buf = (void *)bytes.at;
        data->d_size = cursor_left(&bytes);
    }
    dwarf->dwarf = dwarf_begin_elf(dwarf->unpacked.elf, DWARF_C_READ, NULL);
    return dwarf->dwarf != NULL;
}

void dwarf_file_deinit(struct dwarf_file *dwarf) {
    dwarf_end(dwarf->dwarf);
    elf_file_deinit(&dwarf->unpacked);
    *dwarf = (struct dwarf_file){0};
}

struct cursor dwarf_read_unit(struct cursor *section, uint8_t *offset_size) {
    uint32_t length = cursor_u32(section);
    *offset_size = length == UINT32_MAX ? 8 : 4;
    return cursor_slice(section, length == UINT32_MAX ? cursor_u64(section) : length);
}
