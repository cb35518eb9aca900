#include "record/remote/module_tables.h"

#include "arch/pages.h"
#include "base/file.h"
#include "record/remote/page_cache.h"

#include <elf.h>
#include <sys/stat.h>

// A larger table is mapped from its file, of which little is then ever read. A smaller one is
// copied, which is proof against a plugin's file being rewritten.
enum { LARGEST_COPY_BYTES = 1 << 20, MAX_TABLE_BYTES = 1 << 30 };

void module_tables_deinit(struct module_tables *tables) {
    vector_for_each (copy, &tables->copies)
        unmap_pages(copy->pages, copy->size);
    vector_deinit(&tables->copies);
    vector_deinit(&tables->index);
}

static uint8_t *add_pages(struct module_tables *tables, size_t size) {
    void *pages = size <= MAX_TABLE_BYTES ? map_pages(size) : NULL;
    if (pages)
        vector_push(&tables->copies, (struct table_copy){pages, size});
    return pages;
}

static bool map_from_file(int fd, uint64_t offset, void *place, size_t size) {
    struct stat status;
    return size > LARGEST_COPY_BYTES && fd >= 0 && fstat(fd, &status) == 0 &&
           offset + size <= align_up(status.st_size, page_bytes()) &&
           mmap(place, size, PROT_READ, MAP_PRIVATE | MAP_FIXED, fd, (off_t)offset) != MAP_FAILED;
}

const void *module_tables_view(struct module_tables *tables, pid_t tid,
                               const struct mappings *mappings, int fd, uint64_t address,
                               size_t size) {
    uint64_t start = page_start(address), end = align_up(address + size, page_bytes());
    uint8_t *pages = size ? add_pages(tables, end - start) : NULL;
    if (!pages)
        return NULL;
    vector_for_each (mapping, &mappings->list) {
        uint64_t from = MAX(start, mapping->start), to = MIN(end, mapping->end);
        if (from >= to)
            continue;
        uint8_t *place = pages + (from - start);
        uint64_t offset = mapping->offset + (from - mapping->start);
        if (!mapping->inode || !map_from_file(fd, offset, place, to - from))
            remote_read(tid, from, place, to - from);
    }
    return pages + (address - start);
}

static bool read_section(int fd, const Elf64_Ehdr *header, size_t index, Elf64_Shdr *section) {
    return read_at(fd, header->e_shoff + index * sizeof *section, section, sizeof *section);
}

static bool find_eh_frame(int fd, Elf64_Shdr *section) {
    static const char wanted[] = ".eh_frame";
    Elf64_Ehdr header;
    Elf64_Shdr names;
    if (!read_at(fd, 0, &header, sizeof header) ||
        !read_section(fd, &header, header.e_shstrndx, &names))
        return false;
    for (size_t i = 0; i < header.e_shnum && read_section(fd, &header, i, section); i++) {
        char name[sizeof wanted];
        if (read_at(fd, names.sh_offset + section->sh_name, name, sizeof name) &&
            memcmp(name, wanted, sizeof name) == 0)
            return true;
    }
    return false;
}

static int compare_entries(const void *left, const void *right) {
    const struct eh_frame_index_entry *a = left, *b = right;
    return COMPARE(a->function_offset, b->function_offset);
}

void module_tables_index_file(struct module_tables *tables, int fd, uint64_t load_bias,
                              struct eh_frame *unwind) {
    Elf64_Shdr section;
    uint8_t *bytes = find_eh_frame(fd, &section) ? add_pages(tables, section.sh_size) : NULL;
    if (!bytes || !read_at(fd, section.sh_offset, bytes, section.sh_size))
        return;
    uint64_t base = load_bias + section.sh_addr;
    *unwind = (struct eh_frame){
        .bytes = bytes, .size = section.sh_size, .address = base, .index_base = base};
    struct fde fde;
    for (uint64_t at = base, next = base; eh_frame_next(unwind, &next, &fde); at = next)
        if (fde.end > fde.start)
            vector_push(&tables->index, (struct eh_frame_index_entry){(int32_t)(fde.start - base),
                                                                      (int32_t)(at - base)});
    vector_sort(&tables->index, compare_entries);
    unwind->index = (const uint8_t *)tables->index.items;
    unwind->index_count = tables->index.count;
}
