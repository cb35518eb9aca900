// Numba's names are C++'s: the module's parts, the qualified name's parts, and ABI tags. Unless it
// was asked for lines it says nothing of files, so the function is looked for where Python would.
#include "ingest/names/compiled_python.h"

#include "base/demangle.h"
#include "base/file.h"
#include "profile/model/ownership.h"
#include "profile/model/sources.h"

#include <fnmatch.h>

enum { MOST_ROOTS = 64, MOST_FOLDERS_UP = 4, MOST_PARTS = 32 };

struct name_parts {
    const char *items[MOST_PARTS];
    size_t count;
};

void numba_names_deinit(struct numba_names *names) {
    vector_deinit(&names->scripts);
    string_pool_deinit(&names->roots);
    id_map_deinit(&names->function_of_name);
    vector_deinit(&names->functions);
}

// "_c3" is a byte; -1 for anything else.
static int escaped_byte(const char *at) {
    if (*at != '_' || strspn(at + 1, "0123456789abcdef") < 2)
        return -1;
    return (int)strtol((char[]){at[1], at[2], '\0'}, NULL, 16);
}

// How many escapes at `at` make one character beyond ASCII, or 0.
static size_t escaped_character_length(const char *at) {
    int first = escaped_byte(at);
    size_t length = first >= 0xf5   ? 0
                    : first >= 0xf0 ? 4
                    : first >= 0xe0 ? 3
                    : first >= 0xc2 ? 2
                                    : 0;
    for (size_t i = 1; i < length; i++)
        if (escaped_byte(at + 3 * i) < 0x80 || escaped_byte(at + 3 * i) > 0xbf)
            return 0;
    return length;
}

// An underscore is not itself escaped, so "step_2d" must stay as it is.
static void unescape(char *part) {
    size_t length = strlen(part);
    if (length > 6 && string_starts_with(part, "_3c") && string_ends_with(part, "_3e")) {
        memmove(part + 1, part + 3, length - 6);
        part[0] = '<';
        memcpy(part + length - 5, ">", 2);
    }
    char *out = part;
    for (const char *at = part; *at;) {
        size_t count = escaped_character_length(at);
        if (!count)
            *out++ = *at++;
        for (; count; count--, at += 3)
            *out++ = (char)escaped_byte(at);
    }
    *out = '\0';
}

static struct name_parts split_name(char *name) {
    struct name_parts parts = {0};
    for (char *part; parts.count < MOST_PARTS && (part = strsep(&name, ":"));) {
        unescape(part);
        if (*part)
            parts.items[parts.count++] = part;
    }
    return parts;
}

static char *join_parts(const struct name_parts *parts, size_t first, size_t end, char separator) {
    SCOPED_TEXT text = {0};
    for (size_t i = first; i < end; i++)
        text_printf(&text, "%.*s%s", i > first, &separator, parts->items[i]);
    return string_copy(text_string(&text));
}

static void add_root(struct numba_names *names, const char *path, size_t length) {
    if (length && names->roots.strings.count < MOST_ROOTS)
        string_pool_intern_bytes(&names->roots, path, length);
}

static void list_files(struct numba_names *names) {
    const struct profile *profile = names->profile;
    SCOPED_FREE bool *is_seen = NEW_ARRAY(bool, string_pool_count(&profile->strings));
    names->has_listed_files = true;
    add_root(names, names->working_folder,
             names->working_folder ? strlen(names->working_folder) : 0);
    vector_for_each (function, &profile->functions) {
        if (function->language != LANGUAGE_PYTHON || is_seen[function->file])
            continue;
        is_seen[function->file] = true;
        const char *path = profile_string(profile, function->file);
        size_t length;
        const char *package = path_python_package(path, &length);
        if (package)
            add_root(names, path, package > path ? package - 1 - path : 0);
        if (path_looks_like_library(path))
            continue;
        if (names->command && strstr(names->command, path_base_name(path)))
            vector_push(&names->scripts, function->file);
        const char *end = path + strlen(path);
        for (int i = 0; i < MOST_FOLDERS_UP && (end = memrchr(path, '/', end - path)); i++)
            add_root(names, path, end - path);
    }
}

// Returns how many times the text defines the name, and in `line` the last.
static size_t count_definitions(const char *text, const char *name, uint32_t *line) {
    size_t count = 0, length = strlen(name);
    for (uint32_t number = 1; text; number++) {
        text += strspn(text, " \t");
        if (string_starts_with(text, "def ") && strncmp(text + 4, name, length) == 0 &&
            strchr("( [", text[4 + length])) {
            count++;
            *line = number;
        }
        text = strchr(text, '\n');
        text = text ? text + 1 : NULL;
    }
    return count;
}

// False if the text does not define it. Of several definitions none is chosen.
static bool place_in_text(const char *text, string_id file, const char *name,
                          struct function *function) {
    uint32_t line = 0;
    size_t count = count_definitions(text, name, &line);
    if (count) {
        function->file = file;
        function->line = count == 1 ? line : 0;
    }
    return count;
}

static bool place_in(const struct profile *profile, string_id file, const char *name,
                     struct function *function) {
    SCOPED_TEXT text = {0};
    profile_read_source(profile, file, &text);
    return place_in_text(text_string(&text), file, name, function);
}

// In the script, or in one cell of a notebook: of several, any may be the one that ran.
static void place_in_main(struct numba_names *names, const char *name, struct function *function) {
    struct function placed = *function;
    size_t count = 0;
    vector_for_each (script, &names->scripts)
        count += place_in(names->profile, *script, name, &placed);
    vector_for_each (cell, &names->cells->texts)
        count += place_in_text(cell->text, cell->name, name, &placed);
    if (count == 1)
        *function = placed;
    function->owner = OWNER_USER;
}

// Returns how many of the parts are the module's; 0 if it is not found.
static size_t place_in_module(struct numba_names *names, const struct name_parts *parts,
                              struct function *function) {
    for (size_t count = parts->count - 1; count > 0; count--) {
        SCOPED_FREE char *relative = join_parts(parts, 0, count, '/');
        for (size_t i = 0; !strchr(relative, '<') && i < 2 * names->roots.strings.count; i++) {
            SCOPED_FREE char *path = string_format("%s/%s%s", names->roots.strings.items[i / 2],
                                                   relative, i % 2 ? "/__init__.py" : ".py");
            if (access(path, F_OK) != 0)
                continue;
            function->file = profile_intern(names->profile, path);
            place_in(names->profile, function->file, parts->items[parts->count - 1], function);
            return count;
        }
    }
    return 0;
}

static size_t count_module_parts(const struct name_parts *parts, const char *file) {
    for (size_t count = parts->count - 1; count > 0; count--) {
        SCOPED_FREE char *relative = join_parts(parts, 0, count, '/');
        SCOPED_FREE char *pattern = string_format("*/%s@(.py|/__init__.py)", relative);
        if (fnmatch(pattern, file, FNM_EXTMATCH) == 0)
            return count;
    }
    return string_equals(parts->items[0], "__main__");
}

static struct function describe(struct numba_names *names, const struct name_parts *parts,
                                struct function compiled) {
    struct profile *profile = names->profile;
    const char *last = parts->items[parts->count - 1],
               *file = profile_string(profile, compiled.file);
    struct function function = {.language = LANGUAGE_NUMBA};
    size_t module_count = 0;
    if (string_starts_with(last, "__numba_")) { // made up by Numba, and numbered by an address
        function.name =
            profile_intern(profile, strstr(last, "parfor")       ? "<parallel loop>"
                                    : strstr(last, "array_expr") ? "<array expression>"
                                                                 : "<generated by Numba>");
        function.owner = OWNER_LIBRARY;
        return function;
    }
    if (!names->has_listed_files)
        list_files(names);
    if (string_ends_with(file, ".py") || path_is_of_cell(file)) {
        function.file = compiled.file;
        function.line = compiled.line;
        module_count = count_module_parts(parts, file);
    } else if (string_equals(parts->items[0], "__main__") ||
               string_equals(parts->items[0], "__mp_main__")) {
        place_in_main(names, last, &function);
        module_count = 1;
    } else {
        module_count = place_in_module(names, parts, &function);
    }
    if (!function.file && string_equals(parts->items[0], "numba"))
        function.owner = OWNER_LIBRARY;
    SCOPED_FREE char *name = join_parts(parts, module_count, parts->count, '.');
    function.name = profile_intern(profile, name);
    return function;
}

bool numba_translate(struct numba_names *names, struct named_frame *named) {
    struct profile *profile = names->profile;
    const char *symbol = profile_string(profile, named->function.name);
    const char *inner = strstr(symbol, "._ZN"); // of cfunc._ZN..., __ufunc__._ZN... and their kin
    SCOPED_TEXT name = {0}, signature = {0};
    if (inner) {
        demangle(inner + 1, &name, &signature);
    } else {
        text_append(&name, symbol);
        text_append(&signature, profile_string(profile, named->function.signature));
    }
    if (!strstr(text_string(&signature), "[abi:v"))
        return false;
    bool is_entry = string_starts_with(name.bytes, "cpython::");
    char *qualified = name.bytes + (is_entry ? strlen("cpython::") : 0);
    uint64_t key = hash_combine(hash_string(qualified),
                                key_of_pair(named->function.file, named->function.line));
    struct name_parts parts = split_name(qualified);
    if (parts.count < 2)
        return false;
    uint32_t index = names->functions.count;
    if (!id_map_get(&names->function_of_name, key, &index)) {
        id_map_set(&names->function_of_name, key, index);
        vector_push(&names->functions, describe(names, &parts, named->function));
    }
    named->function = names->functions.items[index];
    named->wrapper_depth = string_starts_with(symbol, ".kernel") ? 2 : inner || is_entry;
    if (!named->function.file || !named->frame.line)
        named->frame.file = named->frame.line = 0;
    return true;
}
