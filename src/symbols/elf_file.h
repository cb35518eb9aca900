// An ELF file or image, opened through libelf. A zeroed one is closed, and has no sections.
#pragma once

#include "base/safe/cursor.h"
#include "base/text.h"

#include <gelf.h>

struct elf_file {
    Elf *elf;
    int fd;      // owned, where `image` is NULL
    void *image; // owned
};

struct elf_section {
    Elf_Scn *handle;
    GElf_Shdr header;
    const char *name;
};

// Never blocks on a FIFO, and never opens a device. Returns -1 with errno set.
int open_regular_file(const char *path);

// Each takes over the descriptor or the allocation, and returns false if it holds no ELF.
bool elf_file_from_fd(struct elf_file *file, int fd);
bool elf_file_from_image(struct elf_file *file, void *image, size_t size);
void elf_file_deinit(struct elf_file *file);

// Steps through the sections that have contents, from a zeroed `section`.
bool elf_file_next_section(const struct elf_file *file, struct elf_section *section);
bool elf_file_find_section(const struct elf_file *file, const char *name,
                           struct elf_section *section);

// These cursors are empty if the file does not have the bytes.
struct cursor elf_file_bytes(const struct elf_file *file);
struct cursor elf_file_section_bytes(const struct elf_file *file,
                                     const struct elf_section *section);
struct cursor elf_file_named_bytes(const struct elf_file *file, const char *section_name);
// From a virtual address to the end of its segment.
struct cursor elf_file_bytes_at(const struct elf_file *file, uint64_t address);

// The first segment of that type with all of those flags.
bool elf_file_find_segment(const struct elf_file *file, uint32_t type, uint32_t flags,
                           GElf_Phdr *segment);
unsigned elf_file_machine(const struct elf_file *file);

// In hexadecimal; "" if it has none. The caller frees it.
char *elf_file_build_id(const struct elf_file *file);
char *hexadecimal_of(const uint8_t *bytes, size_t size);
