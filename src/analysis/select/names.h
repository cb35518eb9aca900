// The names of functions, and finding functions by what a user types.
#pragma once

#include "base/text.h"
#include "profile/model/profile.h"

static inline const char *name_of_function(const struct profile *profile, function_id id) {
    return profile_string(profile, profile->functions.items[id].name);
}

static inline const char *function_module_path(const struct profile *profile,
                                               const struct function *function) {
    return profile_string(profile, profile->modules.items[function->module].path);
}

static inline const char *function_module_name(const struct profile *profile,
                                               const struct function *function) {
    return path_base_name(function_module_path(profile, function));
}

// Refuses, as wrong usage, what match_functions() could not take as a regular expression.
MUST_CHECK struct error *check_pattern(const char *pattern);

// Sets matches[function] for each function that `pattern` matches, and leaves the rest alone.
//
// A pattern is a POSIX extended regular expression, searched for in the function's name. One that
// is a whole name in the profile ("operator()", "[kernel]") is taken literally. The name of a
// Python package matches all its functions. What matches no name is tried on signatures, and on
// the names of files and modules.
MUST_CHECK struct error *match_functions(const struct profile *profile, const char *pattern,
                                         bool *matches, size_t *match_count);

// The same for a NAME, which is meant as one function. The closest kind of match wins: the whole
// name or signature; the name without its class or namespace; any part of it; a pattern. NAME@FILE
// keeps those of one file or module, and NAME@FILE:LINE the one defined there. Only functions with
// is_eligible[function] can match.
MUST_CHECK struct error *find_functions(const struct profile *profile, const char *name,
                                        const bool *is_eligible, bool *matches);

// Suggests a near name, if there is one.
MUST_CHECK struct error *error_no_such_function(const struct profile *profile, const char *name);

// "evaluate" of "IMP::Restraint::evaluate" or "Restraint.evaluate".
const char *name_without_scope(const char *name);
// dot for dot.<locals>.<genexpr>, which to its author is part of it. Any other function is itself.
function_id function_as_written(const struct profile *profile, function_id id);
// Whether `ending` is the whole path, or its last components.
bool path_ends_with(const char *path, const char *ending);
// The end of the path: its file's name, or from a Python package on, which says more than
// "__init__.py" does.
const char *path_for_people(const char *path);
