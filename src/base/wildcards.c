#include "base/wildcards.h"

#include "base/text.h"

#include <fnmatch.h>

static bool begins_alike(const char *name, const char *pattern) {
    while (*pattern && *pattern == *name)
        pattern++, name++;
    return !*pattern || *pattern == '*' || *pattern == '?' || *pattern == '[' || *pattern == '\\';
}

// Every function meets hundreds of patterns, and nearly all fail on their first plain text.
static bool has_first_text(const char *name, const char *pattern) {
    if (*pattern != '*' || begins_alike("", ++pattern))
        return begins_alike(name, pattern);
    for (; (name = strchr(name, *pattern)); name++)
        if (begins_alike(name, pattern))
            return true;
    return false;
}

static bool matches_one(const char *name, const char *pattern) {
    if (*pattern == '[' && string_ends_with(pattern, "]"))
        return string_equals(name, pattern);
    return has_first_text(name, pattern) && fnmatch(pattern, name, 0) == 0;
}

bool name_matches(const char *name, const char *const *patterns) {
    for (; *patterns; patterns++)
        if (matches_one(name, *patterns))
            return true;
    return false;
}
