#include "profile/model/facts.h"

#include "base/text.h"

#include <math.h>

static struct fact *find_fact(const struct profile *profile, const char *key) {
    vector_for_each (fact, &profile->facts)
        if (string_equals(profile_string(profile, fact->key), key))
            return fact;
    return NULL;
}

static void set_fact(struct profile *profile, const char *key, string_id text, double number) {
    struct fact fact = {.key = profile_intern(profile, key), .text = text, .number = number};
    struct fact *known = find_fact(profile, key);
    if (known)
        *known = fact;
    else
        vector_push(&profile->facts, fact);
}

void profile_set_fact_text(struct profile *profile, const char *key, const char *text) {
    set_fact(profile, key, profile_intern(profile, text), NAN);
}

void profile_set_fact_number(struct profile *profile, const char *key, double number) {
    set_fact(profile, key, 0, number);
}

const char *profile_fact_text(const struct profile *profile, const char *key) {
    const struct fact *fact = find_fact(profile, key);
    return fact && fact->text ? profile_string(profile, fact->text) : NULL;
}

double profile_fact_number(const struct profile *profile, const char *key) {
    const struct fact *fact = find_fact(profile, key);
    return fact ? fact->number : NAN;
}

static const char *const origins[] = {[ORIGIN_RECORDING] = "recording",
                                      [ORIGIN_PSTATS] = "pstats",
                                      [ORIGIN_CPROFILE_TEXT] = "cprofile-text",
                                      [ORIGIN_RACKET_JSON] = "racket-json",
                                      [ORIGIN_RACKET_TEXT] = "racket-text"};
static const char *const clocks[] = {
    [SAMPLED_BY_PERF] = "perf", [SAMPLED_BY_TIMER] = "timer", [SAMPLED_BY_PTRACE] = "ptrace"};
static const char *const endings[] = {[ENDING_EXITED] = "exited",
                                      [ENDING_SIGNALLED] = "signalled",
                                      [ENDING_RUNNING] = "running",
                                      [ENDING_DETACHED] = "detached",
                                      [ENDING_UNKNOWN] = "unknown"};
static const char *const address_kinds[] = {
    [ADDRESS_IN_FILE] = "file offset", [ADDRESS_IN_IMAGE] = "image offset"};

enum origin profile_origin(const struct profile *profile) {
    return name_index(origins, ARRAY_COUNT(origins), profile_fact_text(profile, FACT_ORIGIN));
}

enum sampling_clock profile_clock(const struct profile *profile) {
    return name_index(clocks, ARRAY_COUNT(clocks), profile_fact_text(profile, FACT_CLOCK));
}

enum ending profile_ending(const struct profile *profile) {
    return name_index(endings, ARRAY_COUNT(endings), profile_fact_text(profile, FACT_ENDING));
}

enum address_kind profile_address_kind(const struct profile *profile) {
    return name_index(address_kinds, ARRAY_COUNT(address_kinds),
                      profile_fact_text(profile, FACT_ADDRESS_KIND));
}

void profile_set_clock(struct profile *profile, enum sampling_clock clock) {
    profile_set_fact_text(profile, FACT_ORIGIN, origins[ORIGIN_RECORDING]);
    profile_set_fact_text(profile, FACT_CLOCK, clocks[clock]);
}

void profile_set_ending(struct profile *profile, enum ending ending) {
    profile_set_fact_text(profile, FACT_ENDING, endings[ending]);
}

void profile_set_address_kind(struct profile *profile, enum address_kind kind) {
    profile_set_fact_text(profile, FACT_ADDRESS_KIND, address_kinds[kind]);
}

const char *path_as_typed(const struct profile *profile, const char *path) {
    const char *folder = profile_fact_text(profile, FACT_WORKING_FOLDER) ?: "";
    size_t length = strlen(folder);
    return length && string_starts_with(path, folder) && path[length] == '/' ? path + length + 1
                                                                             : path;
}

bool profile_has_setting(const struct profile *profile, const char *setting) {
    const char *all = profile_fact_text(profile, FACT_SETTINGS) ?: "";
    for (const char *at = all; *setting && (at = strcasestr(at, setting)); at++)
        if ((at == all || at[-1] == ' ') && strchr(" =", at[strlen(setting)]))
            return true;
    return false;
}
