// Cython's C names, such as __pyx_pf_3pkg_3mod_4Grid_2total, and the comments in its C that quote
// each line of the .pyx.
#include "ingest/names/compiled_python.h"

#include "base/file.h"
#include "base/safe/clock.h"
#include "base/wildcards.h"
#include "profile/model/notes.h"
#include "profile/model/sources.h"

#include <ctype.h>
#include <sys/stat.h>

enum { MAX_GENERATED_FILE_BYTES = 256 << 20 };
static const char DIGITS[] = "0123456789";

struct source_place {
    string_id file;
    uint32_t line;
};

// What holds from one line of the C on.
struct line_mark {
    uint32_t first_c_line;
    struct source_place statement; // zeroed between functions
    struct source_place definition;
};

struct generated_file {
    VECTOR(struct line_mark) marks;
    int64_t mtime_ns;
};

void cython_names_deinit(struct cython_names *names) {
    vector_for_each (file, &names->files)
        vector_deinit(&file->marks);
    vector_deinit(&names->files);
    id_map_deinit(&names->file_of_path);
    id_map_deinit(&names->name_of_spelling);
    id_map_deinit(&names->generator_at);
}

enum symbol_kind {
    KIND_WRAPPER,
    KIND_DEF,
    KIND_CDEF,
    KIND_GENERATOR,
    KIND_LAMBDA,
    KIND_MODULE,
    KIND_HELPER
};

// Steps past the prefix.
static enum symbol_kind take_kind(const char **symbol) {
    static const char *const prefixes[] = {[KIND_WRAPPER] = "__pyx_pw_",
                                           [KIND_DEF] = "__pyx_pf_",
                                           [KIND_CDEF] = "__pyx_f_",
                                           [KIND_GENERATOR] = "__pyx_gb_",
                                           [KIND_LAMBDA] = "__pyx_lambda_funcdef_",
                                           [KIND_MODULE] = "__pyx_pymod_exec_"};
    if (string_starts_with(*symbol, "__pyx_fuse_"))
        *symbol = strstr(*symbol + 1, "__pyx_") ?: *symbol;
    for (int kind = 0; kind < KIND_HELPER && !strstr(*symbol, "View_dot_MemoryView"); kind++) {
        if (string_starts_with(*symbol, prefixes[kind])) {
            *symbol += strlen(prefixes[kind]);
            return kind;
        }
    }
    return KIND_HELPER;
}

// A scope is its length, its name and "_". Digits before the last name are a counter instead: a
// wrapper and a generator always have one, and a def mostly, so "4step_two" can be read both ways.
// Past the module's own name, a class is then taken to begin with a capital.
static const char *append_scopes(struct text *name, const char *at, enum symbol_kind kind,
                                 const char *module) {
    for (bool is_past_module = false; isdigit((unsigned char)*at);) {
        const char *scope = at + strspn(at, DIGITS);
        size_t length = strtoul(at, NULL, 10);
        if (length >= strnlen(scope, strcspn(scope, ".")) || scope[length] != '_' ||
            !scope[length + 1])
            break;
        const char *rest = scope + length + 1;
        bool has_counter = kind == KIND_WRAPPER || kind == KIND_GENERATOR;
        bool is_doubtful = kind == KIND_DEF && is_past_module && !string_starts_with(rest, "__") &&
                           !isupper((unsigned char)scope[strspn(scope, "_")]);
        if (!isdigit((unsigned char)*rest) && (has_counter || is_doubtful))
            break;
        text_printf(name, "%.*s.", (int)length, scope);
        is_past_module |= strncmp(module, scope, length) == 0 && module[length] == '.';
        at = rest;
    }
    return at + strspn(at, DIGITS);
}

static uint64_t key_of_spelling(const char *name) {
    uint64_t hash = 0;
    for (; *name; name++)
        hash = hash_combine(hash, *name == '.' ? '_' : *name);
    return hash;
}

void cython_names_learn(struct cython_names *names, module_id module, const char *symbol) {
    if (!string_starts_with(symbol, "__pyx_"))
        return;
    names->module = module;
    if (take_kind(&symbol) != KIND_WRAPPER)
        return;
    SCOPED_TEXT name = {0};
    text_append(&name, append_scopes(&name, symbol, KIND_WRAPPER, ""));
    id_map_set(&names->name_of_spelling, key_of_spelling(text_string(&name)),
               profile_intern(names->profile, text_string(&name)));
}

// The comment's path counts from where Cython ran, which is mostly a folder above the C.
static string_id locate_source(struct cython_names *names, const char *c_path, const char *path) {
    SCOPED_FREE char *folder = string_copy(c_path);
    for (char *slash; *path != '/' && (slash = strrchr(folder, '/'));) {
        *slash = '\0';
        SCOPED_FREE char *joined = string_format("%s/%s", folder, path);
        SCOPED_FREE char *real = realpath(joined, NULL);
        if (real)
            return profile_intern(names->profile, real);
    }
    SCOPED_FREE char *joined = path_join(names->working_folder ?: ".", path);
    SCOPED_FREE char *real = *path != '/' && names->working_folder ? realpath(joined, NULL) : NULL;
    return profile_intern(names->profile, real ?: path);
}

// `/* "pkg/mod.pyx":17`
static bool parse_mark(char *line, const char **path, uint32_t *number) {
    line += strspn(line, " ");
    char *quote = string_starts_with(line, "/* \"") ? strrchr(line + 4, '"') : NULL;
    if (!quote || quote[1] != ':' || !isdigit((unsigned char)quote[2]))
        return false;
    *quote = '\0';
    *path = line + 4;
    *number = strtoul(quote + 2, NULL, 10);
    return true;
}

static void read_marks(struct cython_names *names, const char *c_path, char *contents,
                       struct generated_file *file) {
    SCOPED(id_map_deinit) struct id_map located = {0};
    struct line_mark mark = {0};
    for (char *line; (line = strsep(&contents, "\n"));) {
        const char *path;
        mark.first_c_line++;
        if (parse_mark(line, &path, &mark.statement.line)) {
            uint64_t key = hash_string(path);
            if (!id_map_get(&located, key, &mark.statement.file))
                id_map_set(&located, key, mark.statement.file = locate_source(names, c_path, path));
            if (*line == '/') // a statement's comment is indented
                mark.definition = mark.statement;
            vector_push(&file->marks, mark);
        } else if (*line == '}' && mark.statement.line) {
            mark.statement = (struct source_place){0};
            vector_push(&file->marks, mark);
        }
    }
}

static const struct generated_file *generated_file_at(struct cython_names *names, string_id id) {
    uint32_t index = names->files.count;
    if (id_map_get(&names->file_of_path, id, &index))
        return &names->files.items[index];
    id_map_set(&names->file_of_path, id, index);
    const char *path = profile_string(names->profile, id);
    struct generated_file file = {0};
    struct stat status;
    SCOPED_TEXT contents = {0};
    if (*path == '/' && stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
        status.st_size <= MAX_GENERATED_FILE_BYTES && read_file(path, &contents)) {
        file.mtime_ns = timespec_to_ns(status.st_mtim);
        read_marks(names, path, contents.bytes, &file);
    }
    vector_push(&names->files, file);
    return vector_last(&names->files);
}

static bool path_is_of_generated_c(const char *path) {
    return name_matches(path, NAMES("*.c", "*.cpp", "*.cc", "*.cxx"));
}

// NULL if the C is missing, or has been generated again since the binary was built.
static const struct line_mark *mark_at(struct cython_names *names, module_id module, string_id path,
                                       uint32_t c_line) {
    if (!c_line || !path_is_of_generated_c(profile_string(names->profile, path)))
        return NULL;
    const struct generated_file *file = generated_file_at(names, path);
    size_t low = vector_count_leading(mark, &file->marks, mark->first_c_line <= c_line);
    bool is_current = file->mtime_ns <= names->profile->modules.items[module].mtime_ns;
    return low && is_current ? &file->marks.items[low - 1] : NULL;
}

static void translate_places(struct cython_names *names, struct named_frame *named) {
    struct function *function = &named->function;
    struct frame *frame = &named->frame;
    const struct line_mark *mark = mark_at(names, function->module, frame->file, frame->line);
    if (mark && mark->definition.line) {
        struct source_place place = mark->statement.line ? mark->statement : mark->definition;
        frame->file = place.file;
        frame->line = place.line;
    }
    mark = mark_at(names, function->module, function->file, function->line);
    if (!mark || !mark->definition.line)
        return;
    function->file = mark->definition.file;
    function->line = mark->definition.line;
}

// Generators' bodies are only numbered, so the name is read at their line.
static const char *generator_name(struct cython_names *names, const struct function *function) {
    struct profile *profile = names->profile;
    uint64_t key = key_of_pair(function->file, function->line);
    string_id name;
    if (id_map_get(&names->generator_at, key, &name))
        return profile_string(profile, name);
    SCOPED_TEXT source = {0};
    if (function->line && !path_is_of_generated_c(profile_string(profile, function->file)))
        profile_read_source(profile, function->file, &source);
    char *rest = source.bytes, *line = NULL, found[128] = "<generator>";
    for (uint32_t number = 0; number < function->line && (line = strsep(&rest, "\n"));)
        number++;
    if (line && sscanf(line, " def %127[^( ]", found) != 1)
        sscanf(line, " async def %127[^( ]", found);
    id_map_set(&names->generator_at, key, name = profile_intern(profile, found));
    return profile_string(profile, name);
}

void cython_translate(struct cython_names *names, struct named_frame *named) {
    struct profile *profile = names->profile;
    struct function *function = &named->function;
    const char *symbol = profile_string(profile, function->name);
    bool is_from_pythons_headers =
        function->module && function->module == names->module &&
        strstr(profile_string(profile, function->file), "/include/python3");
    if (!is_from_pythons_headers && !string_starts_with(symbol, "__pyx_") &&
        !string_starts_with(symbol, "__Pyx_"))
        return;
    enum symbol_kind kind = take_kind(&symbol);
    if (kind == KIND_HELPER) {
        function->flags |= FUNCTION_INTERPRETER;
        return;
    }
    translate_places(names, named);
    const char *module =
        path_base_name(profile_string(profile, profile->modules.items[function->module].path));
    SCOPED_TEXT name = {0};
    const char *last = append_scopes(&name, symbol, kind, module);
    if (!name.length)
        text_printf(&name, "%.*s.", (int)strcspn(module, "."), module);
    if (kind == KIND_MODULE) {
        last = "<module>";
        function->line = 0;
    } else if (kind == KIND_LAMBDA || name_matches(last, NAMES("lambda", "lambda[0-9]*"))) {
        last = "<lambda>";
    } else if (kind == KIND_GENERATOR) {
        last = generator_name(names, function);
    }
    text_append(&name, last);
    if (kind != KIND_DEF ||
        !id_map_get(&names->name_of_spelling, key_of_spelling(name.bytes), &function->name))
        function->name = profile_intern(profile, name.bytes);
    function->signature = function->name;
    function->language = LANGUAGE_CYTHON;
    named->wrapper_depth = kind == KIND_WRAPPER ? 2 : kind == KIND_DEF;
}

void note_missing_cython_lines(struct profile *profile) {
    vector_for_each (function, &profile->functions) {
        const char *path = profile_string(profile, function->file);
        if (function->language != LANGUAGE_CYTHON || function->owner != OWNER_USER ||
            !path_is_of_generated_c(path))
            continue;
        struct stat status;
        if (stat(path, &status) == 0 &&
            timespec_to_ns(status.st_mtim) <= profile->modules.items[function->module].mtime_ns)
            continue;
        profile_add_note(
            profile, NOTE_CYTHON_LINES,
            "%s, which Cython generated, is gone or newer than its binary, so the lines "
            "are those of the C: build in place, or with `cython --line-directives`",
            path);
        return;
    }
}
