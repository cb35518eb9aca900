#include "findings/sites/calls.h"

#include "base/wildcards.h"
#include "findings/code.h"
#include "profile/model/ownership.h"
#include "profile/model/roles.h"

enum { MOST_NAMES = 12, LONGEST_SHOWN = 40 };

static const char *kept(struct rule_context *context, char *string) {
    SCOPED_FREE char *owned = string;
    return arena_copy(&context->sources.arena, owned, strlen(owned));
}

// One item of an import statement: "a.b", "a.b as c" or "*". `from` is "" in a plain import.
static void add_import(struct rule_context *context, string_id file, const char *from,
                       const char *item) {
    int length = (int)strspn(item, NAME_BYTES ".*");
    bool is_renamed = string_starts_with(item + length, " as ");
    if (!is_renamed && !*from)
        length = (int)strspn(item, NAME_BYTES);
    const char *alias = is_renamed ? item + length + strlen(" as ") : item;
    vector_push(&context->imports,
                (struct python_import){
                    file, kept(context, string_copy_bytes(alias, strspn(alias, NAME_BYTES "*"))),
                    kept(context, string_format("%s%s%.*s", from, *from ? "." : "",
                                                *item == '*' ? 0 : length, item))});
}

void read_imports(struct rule_context *context, string_id file) {
    vector_for_each (import, &context->imports)
        if (import->file == file)
            return;
    vector_push(&context->imports, (struct python_import){file, "", ""});
    struct code_file code = code_file_of(&context->sources, file);
    for (uint32_t line = 1; code.syntax == SYNTAX_PYTHON && line <= code.text.count; line++) {
        const char *start = code.text.lines[line - 1];
        start += strspn(start, " ");
        if (!string_starts_with(start, "import ") && !string_starts_with(start, "from "))
            continue;
        SCOPED_TEXT text = {0};
        text_append_code(&text, code,
                         (struct line_span){
                             line, strchr(start, '*')
                                       ? line
                                       : code_statement(code, (struct line_span){line, line}).last},
                         " ");
        const char *item = find_word(text_string(&text), "import");
        SCOPED_FREE char *from = *start == 'f' && item
                                     ? string_copy_bytes(text.bytes + strlen("from "),
                                                         strcspn(text.bytes + strlen("from "), " "))
                                     : string_copy("");
        for (item = item ? item + strlen("import") : NULL; item; item = strchr(item, ',')) {
            item += strspn(item, ", (");
            add_import(context, file, from, item);
        }
    }
}

// A notebook imports in one cell and calls in another.
static const char *import_named(struct rule_context *context, string_id file, const char *name,
                                size_t length) {
    const struct profile *profile = context->profile;
    bool is_cell = !string_ends_with(profile_string(profile, file), ".py");
    read_imports(context, file);
    vector_for_each (source, &profile->source_files)
        if (is_cell)
            read_imports(context, source->path);
    vector_for_each (import, &context->imports)
        if ((import->file == file || is_cell) && length && strlen(import->alias) == length &&
            strncmp(import->alias, name, length) == 0)
            return import->name;
    return NULL;
}

bool name_is_imported(struct rule_context *context, string_id file, const char *name) {
    return import_named(context, file, name, strlen(name)) != NULL;
}

const char *python_package_of(const char *path, size_t *length) {
    const char *package = path_python_package(path, length);
    if (package)
        return package;
    const char *version = strstr(path, "/python3");
    package = version && strchr(version + 1, '/') ? strchr(version + 1, '/') + 1
              : *path == '/'                      ? path_base_name(path)
                                                  : path;
    package += string_starts_with(package, "<frozen ") ? strlen("<frozen ") : 0;
    *length = strcspn(package, "/.>");
    return package;
}

// "pow" of __pow_fma, __ieee754_pow_sse2 and the vector form _ZGVbN2vv_pow.
static char *without_variant(const char *name) {
    static const char *const variants[] = {"_avx",     "_sse", "_ssse",   "_evex",
                                           "_erms",    "_fma", "_finite", "_compat",
                                           "_generic", "_sve", "_simd",   "@"};
    if (string_starts_with(name, "_ZGV") && strchr(name + 1, '_'))
        name = strchr(name + 1, '_');
    name = without_libc_prefixes(name);
    name += string_starts_with(name, "ieee754_") ? strlen("ieee754_") : 0;
    const char *end = strchr(name, '\0');
    for (size_t i = 0; i < ARRAY_COUNT(variants); i++)
        end = MIN(end, strstr(name, variants[i]) ?: end);
    return string_copy_bytes(name, end - name);
}

static char *without_templates(const char *name) {
    SCOPED_TEXT plain = {0};
    for (int depth = 0; *name; name++) {
        if (!depth && string_starts_with(name, "operator")) {
            size_t length = strlen("operator") + strspn(name + strlen("operator"), "<>=-");
            length -= name[length - 1] == '<' && name[length] && name[length] != ' ';
            text_append_bytes(&plain, name, length);
            name += length - 1;
        } else if (name_matches(name, NAMES("__cxx11::*", "__1::*"))) {
            name = strchr(name, ':') + 1;
        } else if (*name == '<' || string_starts_with(name, "[abi:")) {
            depth++;
        } else if (depth && (*name == '>' || (*name == ']' && depth == 1))) {
            depth--;
        } else if (!depth && !(*name == ' ' && name[1] == '<')) {
            text_append_bytes(&plain, name, 1);
        }
    }
    return string_copy(text_string(&plain));
}

const char *plain_function_name(struct rule_context *context, function_id function) {
    const char **plain = &context->plain_names[function];
    if (*plain)
        return *plain;
    const char *name = name_of_function(context->profile, function);
    char method[64], type[64]; // cProfile's <method 'pop' of 'list' objects>
    if (sscanf(name + (*name == '<'), "method '%63[^']' of '%63[^']'", method, type) == 2)
        return *plain =
                   kept(context,
                        string_format("%s.%s", strrchr(type, '.') ? strrchr(type, '.') + 1 : type,
                                      method));
    if (context->traits[function] & (TRAIT_PYTHON | TRAIT_UNNAMED))
        return *plain = name + (string_starts_with(name, "builtins.") ? strlen("builtins.") : 0);
    if (function_roles(context->profile, function) & (ROLE_LIBC | ROLE_MATH) ||
        string_ends_with(name, "@plt"))
        return *plain = kept(context, without_variant(name));
    return *plain = strstr(name, "::") || strchr(name, '<') ? kept(context, without_templates(name))
                                                            : name;
}

struct call_names {
    struct rule_context *context;
    const char **items;
    size_t count;
};

// Takes the string over.
static void add_name(struct call_names *names, char *name) {
    const char *copy = kept(names->context, name);
    for (size_t i = 0; i < names->count; i++)
        if (string_equals(names->items[i], copy))
            return;
    if (*copy && names->count < MOST_NAMES)
        names->items[names->count++] = copy;
}

static void add_written_names(struct call_names *names, string_id file, const char *callee) {
    struct rule_context *context = names->context;
    size_t head = strspn(callee, NAME_BYTES);
    if (*callee == '.' || callee[strspn(callee, NAME_BYTES ".")])
        return;
    const char *imported = import_named(context, file, callee, head);
    add_name(names,
             imported ? string_format("%s%s", imported, callee + head) : string_copy(callee));
    vector_for_each (import, &context->imports)
        if (!imported && import->file == file && string_equals(import->alias, "*"))
            add_name(names, string_format("%s%s", import->name, callee));
}

static void add_operand_names(struct call_names *names, const struct expression *expression,
                              const char *method) {
    const struct profile *profile = names->context->profile;
    const struct operand *operands = profile_operands(profile, expression);
    for (size_t i = 0; i < expression->operand_count; i++) {
        const char *type = profile_string(profile, operands[i].type),
                   *name = profile_string(profile, operands[i].name);
        if (operands[i].role == OPERAND_CALLEE)
            add_name(names, string_copy(name));
        method = method ?: operands[i].role == OPERAND_CALLEE ? strrchr(name, '.') : NULL;
        if (operands[i].role == OPERAND_RECEIVER && method && *type) {
            add_name(
                names,
                string_format("%s%s", strrchr(type, '.') ? strrchr(type, '.') + 1 : type, method));
            add_name(names, string_format("%s%s", type, method));
        }
    }
}

// Returns the name to show, if it is a public one.
static const char *add_library_names(struct call_names *names, const struct site *site) {
    struct rule_context *context = names->context;
    const struct function *called = &context->profile->functions.items[site->called];
    const char *name = plain_function_name(context, site->called);
    if (!(context->traits[site->called] & TRAIT_PYTHON)) {
        // What Python calls in native code has names that its user never sees.
        if (context->traits[site->called] & TRAIT_UNNAMED ||
            (site->node && context->traits[site->function] & TRAIT_PYTHON))
            return NULL;
        add_name(names, string_copy(name));
        add_name(names, string_copy(context->short_names[site->called]));
        if (!string_starts_with(name, "_gfortran_"))
            return name;
        name += strlen("_gfortran_"); // "matmul" of _gfortran_matmul_r8
        if (name_matches(name, NAMES("random_r*", "arandom_r*")))
            return "random_number";
        return name_matches(name, NAMES("st_*", "transfer_*"))
                   ? "input and output"
                   : kept(context,
                          string_copy_bytes(name, name_matches(name, NAMES("*_[ircl][0-9]*"))
                                                      ? (size_t)(strrchr(name, '_') - name)
                                                      : strlen(name)));
    }
    size_t length;
    const char *package =
        python_package_of(profile_string(context->profile, called->file), &length);
    int name_length =
        (int)(strlen(name) - (string_ends_with(name, ".__init__") ? strlen(".__init__") : 0));
    if (!length || *package == '~') { // built in
        add_name(names, string_copy(name));
    } else {
        add_name(names, string_format("%.*s.%s", (int)length, package, name));
        add_name(names, string_format("%.*s.%.*s", (int)length, package, name_length, name));
    }
    if (!site->expression)
        add_name(names, string_format(".%s", strrchr(name, '.') ? strrchr(name, '.') + 1 : name));
    const char *shown = kept(context, string_copy_bytes(name, name_length));
    return name_matches(shown, NAMES("_*", "*._*", "*<*", "wrapper", "inner")) ? NULL : shown;
}

const char *const *names_of_call(struct rule_context *context, const struct site *site,
                                 const char *callee, const char **shown) {
    struct call_names names = {
        context, arena_allocate(&context->sources.arena, (MOST_NAMES + 1) * sizeof(char *))};
    const char *method = callee ? strrchr(callee, '.') : NULL;
    method = method && !method[1 + strspn(method + 1, NAME_BYTES)] ? method : NULL;
    if (callee)
        add_written_names(&names, site->file, callee);
    bool is_plain = names.count > 0 && strlen(callee) <= LONGEST_SHOWN;
    if (method)
        add_name(&names, string_copy(method));
    if (site->expression && site->expression->operation == OPERATION_CALL)
        add_operand_names(&names, site->expression, method);
    const char *library = site->called ? add_library_names(&names, site) : NULL;
    *shown = is_plain ? callee : method ? method + 1 : library;
    return names.items;
}
