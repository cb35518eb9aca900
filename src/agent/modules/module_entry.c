// Runs in the signal handler: no lock, no allocation, no exit.
#include "agent/modules/module_entry.h"

#include "agent/state/kernel.h"
#include "stream/definitions.h"

#include <fcntl.h>
#include <sys/stat.h>

enum { MAX_COPIED_SYMBOLS = 20000, MAX_FLEETING_SYMBOLS = 1000, MAX_VDSO_BYTES = 1 << 20 };

static bool read_link(const char *link, struct short_text *target) {
    long length = raw_syscall(SYS_readlinkat, AT_FDCWD, link, target->bytes, target->capacity - 1);
    target->length = MAX(length, 0);
    target->bytes[target->length] = '\0';
    return length > 0;
}

// The kernel's name for the file is absolute, and says if it has been deleted or replaced. The
// loader's may be relative to a folder that the program has since left.
static void find_path(const struct loaded_object *object, const struct elf_image *image,
                      struct short_text *path) {
    char buffer[64];
    struct short_text link = short_text_over(buffer, sizeof buffer);
    short_text_add(&link, "/proc/self/map_files/");
    short_text_add_number(&link, image->start, 16);
    short_text_add_char(&link, '-');
    short_text_add_number(&link, align_up(image->first_segment_end, page_bytes()), 16);
    if (read_link(buffer, path) || (!object->name[0] && read_link("/proc/self/exe", path)))
        return;
    const char *name = object->name[0] ? object->name : agent.program_path;
    if (name[0] != '/' && raw_syscall(SYS_getcwd, path->bytes, path->capacity) > 0) {
        path->length = strlen(path->bytes);
        short_text_add_char(path, '/');
    }
    short_text_add(path, name);
}

static bool strip_deleted_mark(struct short_text *path) {
    static const char mark[] = " (deleted)";
    size_t mark_length = sizeof mark - 1;
    if (path->length < mark_length || strcmp(path->bytes + path->length - mark_length, mark) != 0)
        return false;
    path->length -= mark_length;
    path->bytes[path->length] = '\0';
    return true;
}

// What compilers at run time build, load and delete, sooner than `record` can open it.
static bool may_be_fleeting(const char *path) {
    return after_prefix(path, "/tmp/") || after_prefix(path, "/dev/shm/");
}

static void copy_exported_names(struct memory *memory, const struct elf_image *image,
                                uint32_t module, uint32_t most_symbols) {
    struct elf_exports exports;
    uint32_t count = elf_exports_open(memory, image, &exports) ? elf_exports_count(&exports) : 0;
    for (uint32_t index = 0; count <= most_symbols && index < count; index++) {
        Elf64_Sym symbol;
        const char *name = elf_exports_get(&exports, index, &symbol);
        if (name && ELF64_ST_TYPE(symbol.st_info) == STT_FUNC)
            stream_add_symbol(&agent.process->stream,
                              (struct stream_symbol){symbol.st_value, symbol.st_size, module},
                              name);
    }
}

// The section headers follow the loaded part.
static struct byte_span vdso_bytes(struct memory *memory, const struct elf_image *image) {
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)image->start;
    size_t size = MAX(image->end - image->start,
                      header->e_shoff + (size_t)header->e_shnum * header->e_shentsize);
    const uint8_t *bytes = size <= MAX_VDSO_BYTES ? memory_view(memory, image->start, size) : NULL;
    return (struct byte_span){bytes, bytes ? size : 0};
}

void module_entry_write(struct memory *memory, const struct loaded_object *object,
                        const struct elf_image *image, struct stream_module module) {
    struct stream_writer *stream = &agent.process->stream;
    module.load_bias = image->load_bias;
    if (loader_is_vdso(object)) {
        stream_add_module(stream, module, "[vdso]", image->build_id, vdso_bytes(memory, image));
        return;
    }
    if ((uintptr_t)&agent - image->start < image->end - image->start)
        module.flags |= MODULE_IS_AGENT;
    // Loaded before the program's sandbox began, and first met in it.
    if (agent.forbids_module_calls && object->name[0]) {
        stream_add_module(stream, module, object->name, image->build_id, (struct byte_span){0});
        return;
    }

    char buffer[PATH_MAX];
    struct short_text path = short_text_over(buffer, sizeof buffer);
    find_path(object, image, &path);
    struct stat status;
    if (strip_deleted_mark(&path)) {
        module.flags |= MODULE_WAS_DELETED;
    } else if (raw_syscall(SYS_newfstatat, AT_FDCWD, buffer, &status, 0) == 0) {
        module.size_bytes = status.st_size;
        module.mtime_ns = timespec_to_ns(status.st_mtim);
    }
    stream_add_module(stream, module, buffer, image->build_id, (struct byte_span){0});
    if (module.flags & MODULE_WAS_DELETED)
        copy_exported_names(memory, image, module.id, MAX_COPIED_SYMBOLS);
    else if (object->name[0] && !(module.flags & MODULE_IS_AGENT) && may_be_fleeting(buffer))
        copy_exported_names(memory, image, module.id, MAX_FLEETING_SYMBOLS);
}
