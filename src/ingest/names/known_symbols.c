#include "ingest/names/known_symbols.h"

#include "base/demangle.h"
#include "base/text.h"

#include <ctype.h>

// Until the list is sorted, `reach` holds the order in which the symbols came.
static int compare_symbols(const void *left, const void *right) {
    const struct known_symbol *a = left, *b = right;
    int order = COMPARE(a->start, b->start);
    return order ? order : COMPARE(a->reach, b->reach);
}

void symbol_list_sort(symbol_list *symbols) {
    vector_for_each (symbol, symbols)
        symbol->reach = symbol - symbols->items;
    vector_sort(symbols, compare_symbols);
    uint64_t reach = 0;
    vector_for_each (symbol, symbols)
        reach = symbol->reach = MAX(reach, symbol->start + symbol->size_bytes);
}

static bool is_better(const struct known_symbol *symbol, const struct known_symbol *best,
                      int64_t time_ns) {
    if (best->valid_from_ns > time_ns)
        return symbol->valid_from_ns < best->valid_from_ns;
    return symbol->valid_from_ns <= time_ns && symbol->valid_from_ns > best->valid_from_ns;
}

const struct known_symbol *known_symbol_at(const symbol_list *symbols, uint64_t address,
                                           int64_t time_ns) {
    enum { MAX_OVERLAPPING = 4096 };
    size_t low = vector_count_leading(symbol, symbols, symbol->start <= address);
    const struct known_symbol *best = NULL;
    for (size_t i = low;
         i-- > 0 && symbols->items[i].reach > address && low - i < MAX_OVERLAPPING;) {
        const struct known_symbol *symbol = &symbols->items[i];
        if (address - symbol->start < symbol->size_bytes &&
            (!best || is_better(symbol, best, time_ns)))
            best = symbol;
    }
    return best;
}

// Cuts ":DIGITS" off the end, and returns the number or 0.
static uint32_t cut_number(char *text) {
    char *colon = strrchr(text, ':');
    if (!colon || !isdigit((unsigned char)colon[1]) || colon[1 + strspn(colon + 1, "0123456789")])
        return 0;
    *colon = '\0';
    return strtoul(colon + 1, NULL, 10);
}

// "JS:*name /path/file.js:12:3", where the mark tells which compiler made it.
static bool split_v8_label(struct profile *profile, char *label, struct function *function) {
    static const char *const kinds[] = {"JS:", "LazyCompile:", "Function:", "Script:", "Eval:"};
    char *name = NULL;
    for (size_t i = 0; i < ARRAY_COUNT(kinds); i++)
        if (string_starts_with(label, kinds[i]))
            name = label + strlen(kinds[i]);
    if (!name)
        return false;
    name += strspn(name, "*~^+'");
    char *place = strstr(name, " /") ? strstr(name, " /") : strrchr(name, ' ');
    if (place) {
        *place++ = '\0';
        uint32_t last = cut_number(place), before_last = cut_number(place);
        function->line = before_last ? before_last : last;
        function->file =
            profile_intern(profile, place + (string_starts_with(place, "file://") ? 7 : 0));
    }
    function->name = profile_intern(profile, *name ? name : "(anonymous)");
    return true;
}

function_id intern_jit_function(struct profile *profile, const char *label) {
    SCOPED_FREE char *copy = string_copy(label);
    struct function function = {.language = LANGUAGE_JIT};
    if (split_v8_label(profile, copy, &function))
        return profile_intern_function(profile, function);
    SCOPED_TEXT readable = {0}, signature = {0};
    if (string_starts_with(label, "_Z") && demangle(label, &readable, &signature)) { // Cling's
        function.name = profile_intern(profile, text_string(&readable));
        function.signature = profile_intern(profile, text_string(&signature));
        return profile_intern_function(profile, function);
    }
    // A JVM's is "long Main.work(int)".
    char *name = copy, *parameters = strchr(copy, '('), *space = strchr(copy, ' ');
    if (parameters && space && space + 1 < parameters && string_ends_with(copy, ")")) {
        *parameters = '\0';
        name = space + 1;
    }
    function.name = profile_intern(profile, name);
    function.signature = profile_intern(profile, label);
    // Under `python -X perf` each Python frame has a stub of its own.
    function.flags = string_starts_with(label, "py::") ? FUNCTION_INTERPRETER : 0;
    return profile_intern_function(profile, function);
}
