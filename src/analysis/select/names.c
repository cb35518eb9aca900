#include "analysis/select/names.h"

#include "base/suggest.h"
#include "base/wildcards.h"
#include "profile/model/ownership.h"
#include "profile/model/stitching.h"
#include "runtimes/roles.h"

#include <ctype.h>
#include <regex.h>

const char *name_without_scope(const char *name) {
    const char *start = name;
    int depth = 0;
    for (const char *at = name; *at && !string_starts_with(name, "import "); at++) {
        depth += (*at == '<' || *at == '(') - (*at == '>' || *at == ')');
        bool is_suffix = isdigit((unsigned char)at[1]) || string_starts_with(at, "._omp_fn") ||
                         string_starts_with(at, OPENMP_REGION_SUFFIX);
        if (depth == 0 && at[1] && !is_suffix &&
            (*at == '.' || (*at == ':' && at > name && at[-1] == ':')))
            start = at + 1;
    }
    return start;
}

bool path_ends_with(const char *path, const char *ending) {
    if (!*ending || !string_ends_with(path, ending))
        return false;
    size_t start = strlen(path) - strlen(ending);
    return start == 0 || path[start - 1] == '/';
}

// regcomp() writes each {n} out n times, so nested counts can take all memory.
static bool is_too_large(const char *pattern) {
    double size = strlen(pattern);
    for (const char *at = pattern; (at = strchr(at, '{')); at++) {
        char *end;
        double lowest = strtoul(at + 1, &end, 10);
        double highest = *end == ',' ? strtoul(end + 1, NULL, 10) : 0;
        size *= MAX(1, MAX(lowest, highest));
    }
    return size > 20000;
}

static struct error *compile(const char *pattern, regex_t *regex) {
    if (!*pattern)
        return error_usage("the pattern is empty: give a function's name, or part of it");
    if (is_too_large(pattern))
        return error_usage("the pattern '%.60s' is too large: use * or + for its counts", pattern);
    // glibc would read a leading * as itself, or refuse it, depending on its version.
    if (*pattern == '*')
        return error_usage("'%s' is not a valid pattern: leave out the first *, since a pattern "
                           "matches any part of a name",
                           pattern);
    int fault = regcomp(regex, pattern, REG_EXTENDED | REG_NOSUB);
    if (!fault)
        return NULL;
    char reason[100];
    regerror(fault, regex, reason, sizeof reason);
    return error_usage("'%s' is not a valid pattern (%s): put \\ before any of ( [ { * + ? that "
                       "stands for itself",
                       pattern, reason);
}

struct error *check_pattern(const char *pattern) {
    regex_t regex;
    TRY(compile(pattern, &regex));
    regfree(&regex);
    return NULL;
}

static bool is_literal(const struct profile *profile, const char *pattern) {
    static const char *const markers[] = {MARKER_KERNEL,     MARKER_UNSAMPLED, MARKER_INCOMPLETE,
                                          MARKER_COLLECTION, MARKER_GENERATED, MARKER_WORKER};
    if (*pattern && !strpbrk(pattern, ".[]()*+?{}|^$\\"))
        return true;
    for (size_t i = 0; i < ARRAY_COUNT(markers); i++)
        if (string_equals(pattern, markers[i]))
            return true;
    vector_for_each (function, &profile->functions)
        if (*pattern && (string_equals(profile_string(profile, function->name), pattern) ||
                         string_equals(profile_string(profile, function->signature), pattern)))
            return true;
    return false;
}

struct matcher {
    const char *literal; // or NULL
    regex_t regex;
};

static bool is_in(const struct matcher *matcher, const char *text) {
    if (matcher->literal)
        return strstr(text, matcher->literal) != NULL;
    return *text && regexec(&matcher->regex, text, 0, NULL, 0) == 0;
}

static bool is_of_package(const char *path, const char *package) {
    size_t length;
    const char *name = path_python_package(path, &length);
    return name && length == strlen(package) && strncmp(name, package, length) == 0;
}

static bool function_matches(const struct profile *profile, const struct function *function,
                             const struct matcher *matcher, bool is_second_try) {
    const char *file = profile_string(profile, function->file);
    const char *module = function_module_path(profile, function);
    if (is_second_try)
        return is_in(matcher, profile_string(profile, function->signature)) ||
               is_in(matcher, path_base_name(file)) || is_in(matcher, path_base_name(module));
    return is_in(matcher, profile_string(profile, function->name)) ||
           (matcher->literal &&
            (is_of_package(file, matcher->literal) || is_of_package(module, matcher->literal)));
}

struct error *match_functions(const struct profile *profile, const char *pattern, bool *matches,
                              size_t *match_count) {
    struct matcher matcher = {.literal = is_literal(profile, pattern) ? pattern : NULL};
    if (!matcher.literal)
        TRY(compile(pattern, &matcher.regex));
    *match_count = 0;
    for (int attempt = 0; attempt < 2 && *match_count == 0; attempt++) {
        for (function_id id = 1; id < profile->functions.count; id++) {
            if (function_matches(profile, &profile->functions.items[id], &matcher, attempt)) {
                matches[id] = true;
                ++*match_count;
            }
        }
    }
    if (!matcher.literal)
        regfree(&matcher.regex);
    return NULL;
}

enum closeness { NO_MATCH, MATCH_PATTERN, MATCH_PART, MATCH_UNSCOPED, MATCH_WHOLE };

static enum closeness closeness_of(const struct profile *profile, const struct function *function,
                                   const char *wanted) {
    const char *name = profile_string(profile, function->name);
    if (string_equals(name, wanted) ||
        string_equals(profile_string(profile, function->signature), wanted))
        return MATCH_WHOLE;
    size_t length = strlen(wanted);
    for (const char *at = name; length && (at = strstr(at, wanted)); at++)
        if ((at == name || strchr(".: ", at[-1])) &&
            (!at[length] || (at[length] == '<' && string_ends_with(at, ">"))))
            return MATCH_UNSCOPED;
    return strcasestr(name, wanted) ? MATCH_PART : NO_MATCH;
}

// `place` is the end of a file's or module's path, perhaps with :LINE.
static bool is_in_place(const struct profile *profile, const struct function *function,
                        const char *place) {
    const char *colon = strrchr(place, ':'), *file = profile_string(profile, function->file);
    if (path_ends_with(function_module_path(profile, function), place) ||
        path_ends_with(file, place))
        return true;
    if (!colon || !isdigit((unsigned char)colon[1]) ||
        strtoul(colon + 1, NULL, 10) != function->line)
        return false;
    SCOPED_FREE char *ending = string_copy_bytes(place, colon - place);
    return path_ends_with(file, ending);
}

// Keeps the closest of the eligible functions. False if none matches.
static bool keep_closest(const struct profile *profile, const char *name, const char *place,
                         const bool *is_eligible, bool *matches) {
    SCOPED_FREE uint8_t *closeness = NEW_ARRAY(uint8_t, profile->functions.count);
    enum closeness best = NO_MATCH;
    for (function_id id = 1; id < profile->functions.count; id++) {
        const struct function *function = &profile->functions.items[id];
        if (is_eligible[id] && (!place || is_in_place(profile, function, place)))
            closeness[id] = closeness_of(profile, function, name);
        best = MAX(best, closeness[id]);
    }
    for (function_id id = 1; best != NO_MATCH && id < profile->functions.count; id++)
        matches[id] = closeness[id] == best;
    return best != NO_MATCH;
}

static bool keep_by_pattern(const struct profile *profile, const char *pattern,
                            const bool *is_eligible, bool *matches) {
    struct matcher matcher = {0};
    SCOPED_ERROR struct error *not_a_pattern = compile(pattern, &matcher.regex);
    if (not_a_pattern)
        return false;
    bool is_found = false;
    for (function_id id = 1; id < profile->functions.count; id++)
        if (is_eligible[id] &&
            function_matches(profile, &profile->functions.items[id], &matcher, 0))
            matches[id] = is_found = true;
    regfree(&matcher.regex);
    return is_found;
}

struct error *find_functions(const struct profile *profile, const char *name,
                             const bool *is_eligible, bool *matches) {
    if (!*name)
        return error_usage("the name is empty: give a function's name, as `auger top` shows it");
    if (keep_closest(profile, name, NULL, is_eligible, matches))
        return NULL;
    const char *at = strrchr(name, '@');
    SCOPED_FREE char *bare = string_copy_bytes(name, at ? (size_t)(at - name) : strlen(name));
    if ((at && keep_closest(profile, bare, at + 1, is_eligible, matches)) ||
        (!is_literal(profile, name) && keep_by_pattern(profile, name, is_eligible, matches)))
        return NULL;
    vector_for_each (function, &profile->functions)
        if (closeness_of(profile, function, name) >= MATCH_UNSCOPED)
            return error_create("'%s' has no time in this view: %s", name,
                                function->flags & (FUNCTION_INTERPRETER | FUNCTION_STARTUP)
                                    ? "add --all-frames to see it"
                                    : "try without the filters, or with another --metric");
    return error_no_such_function(profile, name);
}

struct error *error_no_such_function(const struct profile *profile, const char *name) {
    struct suggestion nearest = {.word = name};
    vector_for_each (function, &profile->functions) {
        const char *whole = profile_string(profile, function->name);
        if (*whole && !string_equals(whole, name)) {
            suggestion_offer(&nearest, whole);
            suggestion_offer(&nearest, name_without_scope(whole));
        }
    }
    if (nearest.best)
        return error_create("no function matches '%s': did you mean %s?", name, nearest.best);
    return error_create("no function matches '%s': `auger top --limit 0` lists them", name);
}

const char *path_for_people(const char *path) {
    size_t length;
    const char *package = path_python_package(path, &length), *name = path_base_name(path);
    if (package)
        return package;
    if (name > path && string_starts_with(name, "__"))
        for (name--; name > path && name[-1] != '/';)
            name--;
    return name;
}

// The length of "dot" in "dot.<locals>.<genexpr>"; 0 for any other kind of name.
static size_t length_before_comprehension(const char *name) {
    for (const char *at = name; (at = strstr(at, ".<locals>.<")); at++)
        if (name_matches(at, NAMES(".<locals>.<genexpr>*", ".<locals>.<listcomp>*",
                                   ".<locals>.<dictcomp>*", ".<locals>.<setcomp>*")))
            return at - name;
    return 0;
}

function_id function_as_written(const struct profile *profile, function_id id) {
    const struct function *inner = &profile->functions.items[id], *found = NULL;
    const char *name = profile_string(profile, inner->name);
    size_t length = length_before_comprehension(name);
    for (function_id each = 1; length && each < profile->functions.count; each++) {
        const struct function *outer = &profile->functions.items[each];
        const char *outer_name = profile_string(profile, outer->name);
        if (outer->file == inner->file && outer->line <= inner->line &&
            (!found || outer->line > found->line) && strncmp(outer_name, name, length) == 0 &&
            !outer_name[length])
            found = outer;
    }
    return found ? (function_id)(found - profile->functions.items) : id;
}
