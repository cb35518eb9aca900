#include "base/wildcards.h"

#include "base/text.h"

#include <fnmatch.h>

static const bool ends_plain_text[256] = {
    ['\0'] = true, ['*'] = true, ['?'] = true, ['['] = true, ['\\'] = true};

static inline bool begins_alike(const char *name, const char *pattern) {
    while (*pattern && *pattern == *name)
        pattern++, name++;
    return ends_plain_text[(uint8_t)*pattern];
}

static bool has_first_text(const char *name, const char *pattern) {
    if (*pattern != '*' || begins_alike("", ++pattern))
        return begins_alike(name, pattern);
    // A path is full of slashes, so the search is for what follows one.
    pattern += *pattern == '/' && !ends_plain_text[(uint8_t)pattern[1]];
    for (; (name = strchr(name, *pattern)); name++)
        if (begins_alike(name, pattern))
            return true;
    return false;
}

static __attribute__((noinline)) bool matches_one(const char *name, const char *pattern) {
    if (*pattern == '[' && string_ends_with(pattern, "]"))
        return string_equals(name, pattern);
    return has_first_text(name, pattern) && fnmatch(pattern, name, 0) == 0;
}

// Every function meets hundreds of patterns, and nearly all fail on their first character.
bool name_matches(const char *name, const char *const *patterns) {
    for (; *patterns; patterns++)
        if ((**patterns == *name || ends_plain_text[(uint8_t)patterns[0][0]]) &&
            matches_one(name, *patterns))
            return true;
    return false;
}
