#include "record/remote/program_file.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/scope.h"

#include <elf.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>

static bool is_musl_loader(int fd, const Elf64_Phdr *segment) {
    char name[PATH_MAX] = "";
    return segment->p_type == PT_INTERP &&
           read_at(fd, segment->p_offset, name, MIN(segment->p_filesz, sizeof name - 1)) &&
           strstr(name, "musl");
}

bool program_needs_glibc(pid_t tid) {
    SCOPED_FREE char *path = string_format("/proc/%d/exe", tid);
    SCOPED_FD int fd = open(path, O_RDONLY | O_CLOEXEC);
    Elf64_Ehdr header;
    Elf64_Phdr segment = {0};
    if (!read_at(fd, 0, &header, sizeof header) || header.e_ident[EI_CLASS] != ELFCLASS64)
        return true;
    for (size_t i = 0; i < header.e_phnum && segment.p_type != PT_DYNAMIC; i++) {
        if (!read_at(fd, header.e_phoff + i * sizeof segment, &segment, sizeof segment))
            return true;
        if (is_musl_loader(fd, &segment))
            return false;
    }
    Elf64_Dyn entry;
    for (uint64_t at = 0; segment.p_type == PT_DYNAMIC && at < segment.p_filesz; at += sizeof entry)
        if (!read_at(fd, segment.p_offset + at, &entry, sizeof entry) || entry.d_tag == DT_NEEDED)
            return true;
    return false;
}
