#include "record/remote/space.h"

#include "base/safe/clock.h"
#include "base/table.h"
#include "stream/definitions.h"
#include "walk/jit_objects.h"
#include "walk/python/cells.h"

#include <sys/stat.h>

enum {
    FINGERPRINT_BYTES = 1024,
    MAX_COPIED_SYMBOLS = 20000,
    // Generated code comes up in every walk of a JIT, which must not each read the mappings.
    MAPPINGS_LIFE_NS = 250 * 1000 * 1000,
};

static struct remote_space *remote_of(struct memory *memory) {
    return (struct remote_space *)((char *)memory - offsetof(struct remote_space, memory));
}

static const void *view(struct memory *memory, uint64_t address, size_t size) {
    return page_cache_view(remote_of(memory)->pages, address, size);
}

static const void *view_tables(struct memory *memory, uint64_t address, size_t size) {
    struct remote_space *remote = remote_of(memory);
    return module_tables_view(&vector_last(&remote->modules)->tables, remote->tid,
                              &remote->mappings, remote->loading_fd, address, size);
}

static uint64_t fingerprint_at(struct remote_space *remote, uint64_t start) {
    const void *bytes = memory_view(&remote->memory, start, FINGERPRINT_BYTES);
    return bytes ? hash_bytes(bytes, FINGERPRINT_BYTES) : 0;
}

static void note_python(struct remote_space *remote, const struct elf_image *image,
                        struct code_module *module, struct stream_module *entry) {
    SCOPED_FREE struct python_runtime *runtime = NEW(struct python_runtime);
    enum python_presence presence =
        python_runtime_detect(&remote->memory, image, &module->tables, runtime);
    entry->python_version = runtime->version;
    if (presence == PYTHON_UNSUPPORTED)
        entry->flags |= MODULE_IS_UNKNOWN_PYTHON;
    if (presence == PYTHON_SUPPORTED) {
        entry->flags |= MODULE_IS_PYTHON;
        remote->space.python = module->python = TAKE(runtime);
    }
}

// For a file that is gone, these are all the names that there will be.
static void copy_exported_names(struct remote_space *remote, const struct elf_image *image,
                                uint32_t id) {
    struct elf_exports exports;
    uint32_t count =
        elf_exports_open(&remote->memory, image, &exports) ? elf_exports_count(&exports) : 0;
    for (uint32_t index = 0; count <= MAX_COPIED_SYMBOLS && index < count; index++) {
        Elf64_Sym symbol;
        const char *name = elf_exports_get(&exports, index, &symbol);
        if (name && ELF64_ST_TYPE(symbol.st_info) == STT_FUNC)
            stream_add_symbol(remote->stream,
                              (struct stream_symbol){symbol.st_value, symbol.st_size, id}, name);
    }
}

static void write_module(struct remote_space *remote, const struct mapping *first,
                         const struct elf_image *image, struct stream_module entry) {
    struct byte_span contents = {0};
    struct stat status;
    if (!first->inode) {
        size_t size = first->end - first->start;
        contents.bytes = memory_view(&remote->memory, first->start, size);
        contents.size = contents.bytes ? size : 0;
    } else if (remote->loading_fd >= 0 && fstat(remote->loading_fd, &status) == 0) {
        entry.size_bytes = status.st_size;
        entry.mtime_ns = timespec_to_ns(status.st_mtim);
    } else {
        entry.flags |= MODULE_WAS_DELETED;
    }
    if (string_starts_with(path_base_name(first->path), "libauger.so") ||
        string_starts_with(path_base_name(first->path), "libauger-memory.so"))
        entry.flags |= MODULE_IS_AGENT;
    stream_add_module(remote->stream, entry, first->path, image->build_id, contents);
    if (first->was_deleted || (entry.flags & MODULE_WAS_DELETED))
        copy_exported_names(remote, image, entry.id);
}

static uint32_t add_module(struct remote_space *remote, const struct mapping *first,
                           const struct elf_image *image, uint64_t fingerprint) {
    uint32_t id = remote->modules.count;
    if (id >= MAX_MODULES)
        return GENERATED_CODE;
    vector_push(&remote->modules, (struct remote_module){.start = image->start,
                                                         .inode = first->inode,
                                                         .fingerprint = fingerprint});
    SCOPED_FD int fd = first->inode ? mapping_open(first, remote->tid) : -1;
    remote->loading_fd = fd;
    struct code_module *module = &remote->code_modules[id];
    code_module_describe(&remote->memory, image, module);
    if (!module->tables.index_count && fd >= 0)
        module_tables_index_file(&vector_last(&remote->modules)->tables, fd, image->load_bias,
                                 &module->tables);
    struct stream_module entry = {.id = id, .load_bias = image->load_bias};
    note_python(remote, image, module, &entry);
    write_module(remote, first, image, entry);
    return id;
}

static uint32_t module_in(struct remote_space *remote, const struct mapping *part) {
    const struct mapping *first = part->inode ? mappings_file_start(&remote->mappings, part) : part;
    // lld maps the first page of a small file once for each segment that begins in it.
    while (first && first->inode && first > remote->mappings.list.items &&
           first[-1].inode == first->inode && first[-1].offset == 0 &&
           first[-1].end == first->start)
        first--;
    struct elf_image image;
    if (!first || !elf_image_read(&remote->memory, first->start, &image) ||
        part->start >= image.end)
        return GENERATED_CODE;
    uint64_t fingerprint = fingerprint_at(remote, first->start);
    for (uint32_t id = GENERATED_CODE + 1; id < remote->modules.count; id++) {
        const struct remote_module *known = &remote->modules.items[id];
        if (known->start == first->start && known->inode == first->inode &&
            known->fingerprint == fingerprint)
            return id;
    }
    // The mappings may be older than the module, and so give it another's name.
    return remote->mappings_walk == remote->walk ? add_module(remote, first, &image, fingerprint)
                                                 : GENERATED_CODE;
}

static void read_mappings(struct remote_space *remote) {
    mappings_read(&remote->mappings, remote->tid);
    remote->mappings_walk = remote->walk;
    remote->mappings_ns = monotonic_ns();
}

static bool may_be_module(const struct remote_space *remote, const struct mapping *mapping) {
    return mapping && (mapping->inode || mapping->start == remote->image.vdso_start);
}

static uint32_t module_at(struct remote_space *remote, uint64_t address) {
    const struct mapping *mapping = mappings_find(&remote->mappings, address);
    return may_be_module(remote, mapping) ? module_in(remote, mapping) : GENERATED_CODE;
}

static bool is_known_as_generated(const struct remote_space *remote, uint64_t address) {
    const struct mapping *mapping = mappings_find(&remote->mappings, address);
    return mapping && mapping->is_executable && !may_be_module(remote, mapping) &&
           monotonic_ns() - remote->mappings_ns < MAPPINGS_LIFE_NS;
}

static uint32_t find_module(struct address_space *space, uint64_t address) {
    struct remote_space *remote = (struct remote_space *)space;
    uint32_t id = module_at(remote, address);
    if (id != GENERATED_CODE || remote->mappings_walk == remote->walk)
        return id;
    if (is_known_as_generated(remote, address) || !memory_view(&remote->memory, address, 1))
        return GENERATED_CODE;
    read_mappings(remote);
    return module_at(remote, address);
}

static uint32_t define_code(struct address_space *space, const struct python_code *code) {
    return stream_add_code(((struct remote_space *)space)->stream, code);
}

static void attach(struct address_space *space, enum code_detail detail, uint32_t code_id,
                   const struct byte_span *pieces, size_t piece_count) {
    stream_add_code_detail(((struct remote_space *)space)->stream, detail, code_id, pieces,
                           piece_count);
}

static void define_cell(struct address_space *space, const struct notebook_cell *cell) {
    struct remote_space *remote = (struct remote_space *)space;
    stream_add_cell(
        remote->stream, cell->file, cell->number,
        (struct byte_span){cell->text.bytes, remote->omits_source ? 0 : cell->text.size});
}

static const struct eh_frame *find_generated_tables(const struct address_space *space,
                                                    uint64_t address) {
    const struct remote_space *remote = (const struct remote_space *)space;
    for (size_t i = remote->generated_tables.count; i-- > 0;) {
        const struct generated_tables *known = &remote->generated_tables.items[i];
        if (address >= known->code.start && address < known->code.end)
            return &known->tables;
    }
    return NULL;
}

static void find_jit_compilers(struct address_space *space) {
    struct remote_space *remote = (struct remote_space *)space;
    bool is_program = true;
    vector_for_each (mapping, &remote->mappings.list) {
        if (!mapping->inode || mapping->offset)
            continue;
        jit_objects_offer_module(space, is_program ? "" : mapping->path, mapping->start);
        is_program = false;
    }
}

// Newer tables hide older ones, so those of an object that has gone are hidden by empty ones.
static void define_jit_object(struct address_space *space, const struct jit_object *object) {
    struct remote_space *remote = (struct remote_space *)space;
    stream_add_jit_object(remote->stream, object->compiler, object->image, object->code,
                          remote->walk_ns - NS_PER_MS);
    struct eh_frame tables = {object->eh_frame.bytes, object->eh_frame.size,
                              object->eh_frame_address};
    size_t count = eh_frame_measure(&tables);
    struct eh_frame_index_entry *index = allocate_array(count * sizeof *index + tables.size + 1, 1);
    struct address_range covered;
    if (tables.size)
        tables.bytes = memcpy(index + count, tables.bytes, tables.size);
    if (!eh_frame_fill_index(&tables, index, &covered))
        tables.index_count = 0;
    vector_push(&remote->generated_tables, (struct generated_tables){object->code, tables});
}

struct remote_space *remote_space_create(const struct process_image *image,
                                         struct stream_writer *stream, struct page_cache *pages) {
    struct remote_space *remote = NEW(struct remote_space);
    *remote = (struct remote_space){.memory = {.view = view, .view_tables = view_tables},
                                    .image = *image,
                                    .stream = stream,
                                    .pages = pages,
                                    .code_modules = NEW_ARRAY(struct code_module, MAX_MODULES)};
    remote->space = (struct address_space){.memory = &remote->memory,
                                           .modules = remote->code_modules,
                                           .find_module = find_module,
                                           .find_generated_tables = find_generated_tables,
                                           .notebook_cells = NEW(struct notebook_cells),
                                           .define_cell = define_cell,
                                           .jit_objects = NEW(struct jit_objects),
                                           .find_jit_compilers = find_jit_compilers,
                                           .define_jit_object = define_jit_object,
                                           .rule_cache = NEW(struct word_cache),
                                           .code_cache = NEW(struct word_cache),
                                           .define_code = define_code,
                                           .attach = attach};
    vector_resize(&remote->modules, GENERATED_CODE + 1);
    return remote;
}

void remote_space_destroy(struct remote_space *remote) {
    if (!remote)
        return;
    for (size_t id = 0; id < remote->modules.count; id++) {
        module_tables_deinit(&remote->modules.items[id].tables);
        free(remote->code_modules[id].python);
    }
    vector_deinit(&remote->modules);
    vector_for_each (known, &remote->generated_tables)
        free((void *)known->tables.index);
    vector_deinit(&remote->generated_tables);
    free(remote->space.jit_objects);
    free(remote->space.notebook_cells);
    mappings_deinit(&remote->mappings);
    free(remote->code_modules);
    free(remote->space.rule_cache);
    free(remote->space.code_cache);
    free(remote);
}

void remote_space_begin(struct remote_space *remote, pid_t tid, const page_list *expected) {
    remote->tid = tid;
    remote->walk++;
    remote->walk_ns = monotonic_ns();
    page_cache_begin(remote->pages, tid, expected);
}

bool remote_space_confirm(struct remote_space *remote, const struct stack_frame *frames,
                          size_t count) {
    for (const struct stack_frame *frame = frames; frame < frames + count; frame++) {
        if (frame->kind == STACK_FRAME_PYTHON || frame->owner == GENERATED_CODE)
            continue;
        struct remote_module *module = &remote->modules.items[frame->owner];
        if (module->checked_walk == remote->walk)
            continue;
        if (fingerprint_at(remote, module->start) != module->fingerprint) {
            remote->space.rule_generation++;
            return false;
        }
        module->checked_walk = remote->walk;
    }
    return true;
}

void remote_space_find_python(struct remote_space *remote) {
    read_mappings(remote);
    vector_for_each (mapping, &remote->mappings.list)
        if (mapping->is_executable && mapping->inode && !remote->space.python &&
            (string_starts_with(path_base_name(mapping->path), "python") ||
             string_starts_with(path_base_name(mapping->path), "libpython")))
            module_in(remote, mapping);
}
