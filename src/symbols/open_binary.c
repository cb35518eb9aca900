#include "symbols/open_binary.h"

#include "base/safe/clock.h"
#include "symbols/debug_files.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <strings.h>

struct binary_cache {
    pthread_mutex_t lock;
    VECTOR(struct open_binary *) binaries;
    VECTOR(struct arena) strings; // of those that have been closed
};

static enum binary_status open_matching(const struct binary_identity *binary, int fd,
                                        struct elf_file *file) {
    struct stat status;
    if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode) ||
        !elf_file_from_fd(file, fcntl(fd, F_DUPFD_CLOEXEC, 0)))
        return BINARY_UNREADABLE;
    bool is_same;
    if (binary->build_id && *binary->build_id) {
        SCOPED_FREE char *build_id = elf_file_build_id(file);
        is_same = strcasecmp(build_id, binary->build_id) == 0;
    } else {
        is_same = (!binary->size_bytes || binary->size_bytes == status.st_size) &&
                  (!binary->mtime_ns || binary->mtime_ns == timespec_to_ns(status.st_mtim));
    }
    if (!is_same)
        elf_file_deinit(file);
    return is_same ? BINARY_FOUND : BINARY_CHANGED;
}

bool binary_matches(const struct binary_identity *binary, int fd) {
    SCOPED(elf_file_deinit) struct elf_file file = {0};
    return open_matching(binary, fd, &file) == BINARY_FOUND;
}

static enum binary_status open_file(const struct symbol_request *request, struct elf_file *file) {
    if (request->image) {
        void *copy =
            memcpy(allocate_array(request->image_size + 1, 1), request->image, request->image_size);
        return elf_file_from_image(file, copy, request->image_size) ? BINARY_FOUND
                                                                    : BINARY_UNREADABLE;
    }
    if (request->held_fd >= 0 &&
        open_matching(&request->binary, request->held_fd, file) == BINARY_FOUND)
        return BINARY_FOUND;
    SCOPED_FD int fd = open_regular_file(request->binary.path);
    if (fd < 0)
        return errno == ENOENT || errno == ENOTDIR ? BINARY_MISSING : BINARY_UNREADABLE;
    return open_matching(&request->binary, fd, file);
}

static struct open_binary *open_anew(const struct symbol_request *request) {
    struct open_binary *binary = NEW(struct open_binary);
    binary->status = open_file(request, &binary->binary);
    if (binary->status == BINARY_FOUND && !request->image)
        fstat(binary->binary.fd, &binary->file_status);
    binary->identity = request->binary;
    binary->identity.path = string_pool_keep(&binary->strings, request->binary.path);
    binary->identity.build_id = string_pool_keep(&binary->strings, request->binary.build_id);
    binary->symbols.binary = &binary->binary;
    plt_init(&binary->plt, &binary->symbols);
    binary->tail_calls.plt = &binary->plt;
    binary->hot_code = (struct decoded_code){.plt = &binary->plt, .strings = &binary->strings};
    return binary;
}

static void close_binary(struct open_binary *binary) {
    vector_deinit(&binary->frames);
    id_map_deinit(&binary->first_frame_of_address);
    vector_deinit(&binary->names);
    id_map_deinit(&binary->name_of_symbol);
    dwarf_frames_deinit(&binary->dwarf);
    dwarf_module_deinit(&binary->module);
    decoded_code_deinit(&binary->hot_code);
    tail_search_deinit(&binary->tail_calls);
    plt_deinit(&binary->plt);
    symbol_table_deinit(&binary->symbols);
    free(binary->debug_path);
    elf_file_deinit(&binary->shared);
    elf_file_deinit(&binary->embedded);
    elf_file_deinit(&binary->debug);
    elf_file_deinit(&binary->binary);
    string_pool_deinit(&binary->strings);
    free(binary);
}

struct binary_cache *binary_cache_create(void) {
    struct binary_cache *cache = NEW(struct binary_cache);
    pthread_mutex_init(&cache->lock, NULL);
    return cache;
}

void binary_cache_destroy(struct binary_cache *cache) {
    if (!cache)
        return;
    binary_cache_close_files(cache);
    vector_for_each (strings, &cache->strings)
        arena_deinit(strings);
    vector_deinit(&cache->strings);
    vector_deinit(&cache->binaries);
    free(cache);
}

void binary_cache_close_files(struct binary_cache *cache) {
    vector_for_each (binary, &cache->binaries) {
        vector_push(&cache->strings, (*binary)->strings.arena);
        (*binary)->strings.arena = (struct arena){0};
        close_binary(*binary);
    }
    cache->binaries.count = 0;
}

static bool is_same_build(const struct binary_identity *a, const struct binary_identity *b) {
    return a->size_bytes == b->size_bytes && a->mtime_ns == b->mtime_ns &&
           string_equals(a->path, b->path) && string_equals(a->build_id, b->build_id ?: "");
}

// `cp` writes into the very file that is mapped here.
static bool is_unchanged(const struct open_binary *binary) {
    struct stat now;
    return fstat(binary->binary.fd, &now) == 0 && now.st_size == binary->file_status.st_size &&
           timespec_to_ns(now.st_mtim) == timespec_to_ns(binary->file_status.st_mtim);
}

static struct open_binary *take_cached(struct binary_cache *cache,
                                       const struct binary_identity *identity) {
    struct open_binary *found = NULL;
    pthread_mutex_lock(&cache->lock);
    vector_for_each (binary, &cache->binaries)
        if (is_same_build(&(*binary)->identity, identity) && is_unchanged(*binary)) {
            found = *binary;
            *binary = cache->binaries.items[--cache->binaries.count];
            break;
        }
    pthread_mutex_unlock(&cache->lock);
    return found;
}

struct open_binary *binary_take(const struct symbol_request *request) {
    struct open_binary *cached =
        request->cache && !request->image ? take_cached(request->cache, &request->binary) : NULL;
    return cached ?: open_anew(request);
}

void binary_give_back(const struct symbol_request *request, struct open_binary *binary,
                      struct arena *strings) {
    if (request->cache && !request->image && binary->status == BINARY_FOUND) {
        pthread_mutex_lock(&request->cache->lock);
        vector_push(&request->cache->binaries, binary);
        pthread_mutex_unlock(&request->cache->lock);
        return;
    }
    if (strings) {
        *strings = binary->strings.arena;
        binary->strings.arena = (struct arena){0};
    }
    close_binary(binary);
}

void binary_read_symbols(struct open_binary *binary, const struct symbol_request *request) {
    if (binary->has_read_symbols)
        return;
    binary->has_read_symbols = true;
    if (binary->binary.elf && !elf_file_has_dwarf(&binary->binary))
        binary->debug_path = debug_file_open(request, &binary->binary, &binary->debug);
    if (!binary->debug_path)
        debug_file_open_embedded(&binary->binary, &binary->embedded);
    symbol_table_add_file(&binary->symbols, &binary->binary);
    symbol_table_add_file(&binary->symbols, &binary->debug);
    symbol_table_add_file(&binary->symbols, &binary->embedded);
    symbol_table_finish(&binary->symbols);
    if (request->image)
        symbol_table_follow_jumps(&binary->symbols);
}

void binary_read_dwarf(struct open_binary *binary, const struct symbol_request *request) {
    const struct elf_file *file = binary->debug_path ? &binary->debug : &binary->binary;
    if (binary->has_read_dwarf || (request->most_unpacked_bytes &&
                                   dwarf_file_unpacked_bytes(file) > request->most_unpacked_bytes))
        return;
    binary->has_read_dwarf = true;
    struct dwarf_module *module = &binary->module;
    *module = (struct dwarf_module){.path = binary->debug_path ?: binary->identity.path,
                                    .symbols = &binary->symbols,
                                    .strings = &binary->strings};
    if (!elf_file_has_dwarf(file) || !dwarf_file_open(&module->main, file))
        return;
    if (debug_file_open_shared(request, file, module->path, &binary->shared) &&
        dwarf_file_open(&module->shared, &binary->shared))
        dwarf_setalt(module->main.dwarf, module->shared.dwarf);
    if (cursor_left(&module->main.addresses)) // as every skeleton unit has
        debug_file_open_package(request, module->path, &module->package.file);
    binary->dwarf.module = module;
}
