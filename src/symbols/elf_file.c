#include "symbols/elf_file.h"

#include "base/memory.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/stat.h>

int open_regular_file(const char *path) {
    struct stat status;
    if (stat(path, &status) != 0)
        return -1;
    SCOPED_FD int fd = -1;
    if (S_ISREG(status.st_mode)) {
        fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
        if (fd < 0)
            return -1;
        if (fstat(fd, &status) == 0 && S_ISREG(status.st_mode))
            return take_fd(&fd);
    }
    errno = ENOEXEC;
    return -1;
}

static void set_elf_version(void) {
    elf_version(EV_CURRENT);
}

static void start_libelf(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, set_elf_version);
}

static bool adopt(struct elf_file *file, Elf *elf, int fd, void *image) {
    GElf_Ehdr header;
    if (elf && gelf_getehdr(elf, &header) && header.e_ident[EI_DATA] == ELFDATA2LSB) {
        *file = (struct elf_file){.elf = elf, .fd = fd, .image = image};
        return true;
    }
    elf_end(elf);
    close_at_scope_end(&fd);
    free(image);
    *file = (struct elf_file){0};
    return false;
}

bool elf_file_from_fd(struct elf_file *file, int fd) {
    start_libelf();
    return adopt(file, fd < 0 ? NULL : elf_begin(fd, ELF_C_READ_MMAP, NULL), fd, NULL);
}

bool elf_file_from_image(struct elf_file *file, void *image, size_t size) {
    start_libelf();
    return adopt(file, elf_memory(image, size), -1, image);
}

void elf_file_deinit(struct elf_file *file) {
    if (file->elf) {
        elf_end(file->elf);
        close_at_scope_end(&file->fd);
        free(file->image);
    }
    *file = (struct elf_file){0};
}

bool elf_file_next_section(const struct elf_file *file, struct elf_section *section) {
    size_t names;
    if (!file->elf || elf_getshdrstrndx(file->elf, &names) != 0)
        return false;
    while ((section->handle = elf_nextscn(file->elf, section->handle))) {
        if (gelf_getshdr(section->handle, &section->header) &&
            section->header.sh_type != SHT_NOBITS) {
            section->name = elf_strptr(file->elf, names, section->header.sh_name) ?: "";
            return true;
        }
    }
    return false;
}

bool elf_file_find_section(const struct elf_file *file, const char *name,
                           struct elf_section *section) {
    for (*section = (struct elf_section){0}; elf_file_next_section(file, section);)
        if (string_equals(section->name, name))
            return true;
    return false;
}

struct cursor elf_file_bytes(const struct elf_file *file) {
    size_t size = 0;
    const char *bytes = file->elf ? elf_rawfile(file->elf, &size) : NULL;
    return cursor_over(bytes, bytes ? size : 0);
}

static struct cursor bytes_between(const struct elf_file *file, uint64_t offset, uint64_t size) {
    struct cursor whole = elf_file_bytes(file);
    cursor_seek(&whole, offset);
    return cursor_slice(&whole, size);
}

struct cursor elf_file_section_bytes(const struct elf_file *file,
                                     const struct elf_section *section) {
    return bytes_between(file, section->header.sh_offset, section->header.sh_size);
}

struct cursor elf_file_named_bytes(const struct elf_file *file, const char *section_name) {
    struct elf_section section;
    return elf_file_find_section(file, section_name, &section)
               ? elf_file_section_bytes(file, &section)
               : cursor_over(NULL, 0);
}

struct cursor elf_file_bytes_at(const struct elf_file *file, uint64_t address) {
    GElf_Phdr segment;
    for (int i = 0; file->elf && gelf_getphdr(file->elf, i, &segment); i++) {
        uint64_t into = address - segment.p_vaddr;
        if (segment.p_type == PT_LOAD && into < segment.p_filesz)
            return bytes_between(file, segment.p_offset + into, segment.p_filesz - into);
    }
    return cursor_over(NULL, 0);
}

bool elf_file_find_segment(const struct elf_file *file, uint32_t type, uint32_t flags,
                           GElf_Phdr *segment) {
    for (int i = 0; file->elf && gelf_getphdr(file->elf, i, segment); i++)
        if (segment->p_type == type && (segment->p_flags & flags) == flags)
            return true;
    return false;
}

unsigned elf_file_machine(const struct elf_file *file) {
    GElf_Ehdr header;
    return file->elf && gelf_getehdr(file->elf, &header) ? header.e_machine : EM_NONE;
}

char *hexadecimal_of(const uint8_t *bytes, size_t size) {
    char *digits = NEW_ARRAY(char, 2 * size + 1);
    for (size_t i = 0; i < 2 * size; i++)
        digits[i] = "0123456789abcdef"[i % 2 ? bytes[i / 2] % 16 : bytes[i / 2] / 16];
    return digits;
}

char *elf_file_build_id(const struct elf_file *file) {
    const void *bytes = NULL;
    ssize_t size = file->elf ? dwelf_elf_gnu_build_id(file->elf, &bytes) : 0;
    return hexadecimal_of(bytes, MAX(size, 0));
}
