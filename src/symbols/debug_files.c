#include "symbols/debug_files.h"

#include <libdeflate.h>
#include <lzma.h>

#define SYSTEM_DEBUG_FOLDER "/usr/lib/debug"

enum { MAX_EMBEDDED_BYTES = 256 << 20, XZ_STEP_BYTES = 256 << 10 };

struct debug_file_search {
    const struct symbol_request *request;
    const char *build_id; // or ""
    bool has_checksum;
    uint32_t checksum;
    struct elf_file *found;
    char *found_path;
};

char *real_folder_of(const char *path) {
    char *folder = realpath(path, NULL) ?: string_copy(path);
    char *slash = strrchr(folder, '/');
    if (slash) {
        *slash = '\0';
        return folder;
    }
    free(folder);
    return string_copy(".");
}

// dwz -5 writes this in both files, in place of a link and a build id.
struct supplement_link {
    bool is_supplement;
    const char *name;
    struct cursor checksum;
};

static struct supplement_link read_supplement_link(const struct elf_file *file) {
    struct cursor bytes = elf_file_named_bytes(file, ".debug_sup");
    struct supplement_link link;
    cursor_u16(&bytes); // version
    link.is_supplement = cursor_u8(&bytes);
    link.name = cursor_string(&bytes);
    link.checksum = cursor_slice(&bytes, cursor_varint(&bytes));
    return link;
}

static char *id_of(const struct elf_file *file) {
    struct supplement_link link = read_supplement_link(file);
    return link.is_supplement ? hexadecimal_of(link.checksum.at, cursor_left(&link.checksum))
                              : elf_file_build_id(file);
}

static bool is_wanted(const struct debug_file_search *search, const struct elf_file *file) {
    struct elf_section section;
    if (!elf_file_find_section(file, ".debug_info", &section) &&
        !elf_file_find_section(file, ".zdebug_info", &section) &&
        !elf_file_find_section(file, ".debug_str", &section) &&
        !elf_file_find_section(file, ".symtab", &section))
        return false;
    // Build ids settle it without reading the whole file.
    SCOPED_FREE char *build_id = id_of(file);
    if (*search->build_id && *build_id)
        return string_equals(build_id, search->build_id);
    struct cursor bytes = elf_file_bytes(file);
    return search->has_checksum &&
           libdeflate_crc32(0, bytes.start, cursor_left(&bytes)) == search->checksum;
}

// Does nothing once a file is found.
PRINTF_LIKE(2) static void try_path(struct debug_file_search *search, const char *format, ...) {
    if (search->found_path)
        return;
    va_list arguments;
    va_start(arguments, format);
    SCOPED_FREE char *path = string_vformat(format, arguments);
    va_end(arguments);
    if (elf_file_from_fd(search->found, open_regular_file(path)) &&
        is_wanted(search, search->found))
        search->found_path = TAKE(path);
    else
        elf_file_deinit(search->found);
}

// The user's folders, then the system's, then NULL.
static const char *debug_folder(const struct debug_file_search *search, size_t index) {
    size_t count = search->request->debug_folder_count;
    if (index < count)
        return search->request->debug_folders[index];
    return index == count ? SYSTEM_DEBUG_FOLDER : NULL;
}

static void try_build_id(struct debug_file_search *search, const char *folder) {
    const char *id = search->build_id;
    if (strlen(id) <= 2)
        return;
    try_path(search, "%s/.build-id/%.2s/%s.debug", folder, id, id + 2);
    try_path(search, "%s/%.2s/%s.debug", folder, id, id + 2);
    try_path(search, "%s/%s.debug", folder, id);
    try_path(search, "%s/%s/debuginfo", folder, id); // a debuginfod client's cache
}

char *debug_file_open(const struct symbol_request *request, const struct elf_file *binary,
                      struct elf_file *debug) {
    SCOPED_FREE char *build_id = elf_file_build_id(binary);
    struct cursor link = elf_file_named_bytes(binary, ".gnu_debuglink");
    const char *link_name = cursor_string(&link);
    cursor_seek(&link, align_up(cursor_offset(&link), 4));
    uint32_t checksum = cursor_u32(&link);
    struct debug_file_search search = {.request = request,
                                       .build_id = build_id,
                                       .has_checksum = !link.failed,
                                       .checksum = checksum,
                                       .found = debug};
    if (!*build_id && !search.has_checksum)
        return NULL;

    SCOPED_FREE char *home = real_folder_of(request->binary.path);
    const char *own_name = path_base_name(request->binary.path), *folder;
    for (size_t i = 0; (folder = debug_folder(&search, i)); i++) {
        try_build_id(&search, folder);
        if (*link_name) {
            try_path(&search, "%s/%s", folder, link_name);
            try_path(&search, "%s/%s/%s", folder, home, link_name);
        }
        try_path(&search, "%s/%s.debug", folder, own_name);
        try_path(&search, "%s/%s", folder, own_name); // the copy from before it was stripped
    }
    if (*link_name) {
        try_path(&search, "%s/.debug/%s", home, link_name);
        try_path(&search, "%s/%s", home, link_name);
    }
    try_path(&search, "%s/%s.debug", home, own_name);
    return search.found_path;
}

static char *read_shared_link(const struct elf_file *debug, const char **name) {
    struct cursor id = elf_file_named_bytes(debug, ".gnu_debugaltlink");
    *name = cursor_string(&id);
    if (!cursor_left(&id)) {
        struct supplement_link link = read_supplement_link(debug);
        *name = link.name;
        id = link.checksum;
    }
    return hexadecimal_of(id.at, cursor_left(&id));
}

char *debug_file_shared_id(const struct elf_file *debug) {
    const char *name;
    return read_shared_link(debug, &name);
}

bool debug_file_open_shared(const struct symbol_request *request, const struct elf_file *debug,
                            const char *debug_path, struct elf_file *shared) {
    const char *name, *folder;
    SCOPED_FREE char *build_id = read_shared_link(debug, &name);
    if (!*build_id)
        return false;
    SCOPED_FREE char *home = real_folder_of(debug_path);
    struct debug_file_search search = {.request = request, .build_id = build_id, .found = shared};
    try_path(&search, "%s/%s", *name == '/' ? "" : home, name);
    try_path(&search, "%s/%s", home, path_base_name(name));
    for (size_t i = 0; (folder = debug_folder(&search, i)); i++) {
        try_build_id(&search, folder);
        try_path(&search, "%s/%s", folder, strstr(name, ".dwz/") ?: path_base_name(name));
    }
    free(search.found_path);
    return shared->elf != NULL;
}

static bool try_package(const char *folder, const char *name, struct elf_file *package) {
    SCOPED_FREE char *path = string_format("%s/%s.dwp", folder, name);
    return elf_file_from_fd(package, open_regular_file(path));
}

void debug_file_open_package(const struct symbol_request *request, const char *debug_path,
                             struct elf_file *package) {
    for (size_t i = 0; i < request->debug_folder_count; i++)
        if (try_package(request->debug_folders[i], path_base_name(request->binary.path), package))
            return;
    const char *const owners[] = {request->binary.path, debug_path};
    for (size_t i = 0; i < ARRAY_COUNT(owners); i++) {
        // libfoo.so.1 may be a link to libfoo.so.1.2.
        SCOPED_FREE char *real = realpath(owners[i], NULL);
        if (try_package(*owners[i] == '/' ? "" : ".", owners[i], package) ||
            (real && try_package("", real, package)))
            return;
    }
}

bool debug_file_open_embedded(const struct elf_file *binary, struct elf_file *embedded) {
    struct cursor packed = elf_file_named_bytes(binary, ".gnu_debugdata");
    SCOPED(lzma_end) lzma_stream stream = LZMA_STREAM_INIT;
    if (!cursor_left(&packed) || lzma_stream_decoder(&stream, MAX_EMBEDDED_BYTES, 0) != LZMA_OK)
        return false;
    stream.next_in = packed.at;
    stream.avail_in = cursor_left(&packed);
    SCOPED_TEXT image = {0};
    lzma_ret status = LZMA_OK;
    while (status == LZMA_OK && image.length < MAX_EMBEDDED_BYTES) {
        stream.next_out = (uint8_t *)text_reserve(&image, XZ_STEP_BYTES);
        stream.avail_out = XZ_STEP_BYTES;
        status = lzma_code(&stream, LZMA_FINISH);
        text_truncate(&image, stream.total_out);
    }
    return status == LZMA_STREAM_END &&
           elf_file_from_image(embedded, text_take(&image), stream.total_out);
}
