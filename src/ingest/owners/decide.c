#include "ingest/owners/owners.h"

#include "base/wildcards.h"
#include "ingest/owners/installers.h"
#include "profile/model/facts.h"
#include "profile/model/ownership.h"
#include "profile/model/sources.h"

static uint64_t key_of_function(const struct profile *profile, const struct function *function) {
    uint64_t place = hash_combine(
        hash_string(profile_string(profile, profile->modules.items[function->module].path)),
        hash_string(profile_string(profile, function->file)));
    return hash_combine(place, hash_string(profile_string(profile, function->name)));
}

static void keep_earlier_decisions(struct profile *profile, const struct profile *earlier) {
    SCOPED(id_map_deinit) struct id_map owners = {0};
    vector_for_each (function, &earlier->functions)
        id_map_set(&owners, key_of_function(earlier, function), function->owner);
    uint32_t owner;
    vector_for_each (function, &profile->functions)
        if (id_map_get(&owners, key_of_function(profile, function), &owner) && owner)
            function->owner = owner;
}

static bool has_argument(const char *command, const char *word) {
    for (const char *at = command; *word && (at = strstr(at, word)); at++)
        if (at > command && strchr(" '", at[-1]) && strchr(" '", at[strlen(word)]))
            return true;
    return false;
}

// An installer's own scripts, such as bin/pytest, are started in the same way.
static bool is_main_script(const struct profile *profile, const struct function *function) {
    if (!string_equals(profile_string(profile, function->name), "<module>"))
        return false;
    const char *command = profile_fact_text(profile, FACT_COMMAND);
    const char *folder = profile_fact_text(profile, FACT_WORKING_FOLDER);
    const char *file = profile_string(profile, function->file);
    if (!command || !string_ends_with(file, ".py") ||
        name_matches(file, NAMES("*/bin/*", "*/libexec/*")))
        return false;
    bool is_below = folder && string_starts_with(file, folder) && file[strlen(folder)] == '/';
    return has_argument(command, file) ||
           (is_below && has_argument(command, file + strlen(folder) + 1));
}

// An enum owner for each string_id.
static uint8_t *gather_path_evidence(const struct profile *profile) {
    size_t count = string_pool_count(&profile->strings);
    uint8_t *evidence = NEW_ARRAY(uint8_t, count);
    SCOPED_FREE bool *is_seen = NEW_ARRAY(bool, count);
    SCOPED(installer_records_deinit)
    struct installer_records records = {profile_fact_text(profile, FACT_WORKING_FOLDER)};
    vector_for_each (function, &profile->functions) {
        string_id paths[] = {function->file, profile->modules.items[function->module].path};
        for (size_t i = 0; i < ARRAY_COUNT(paths) && !function->owner; i++) {
            if (!is_seen[paths[i]])
                evidence[paths[i]] =
                    installer_records_owner(&records, profile_string(profile, paths[i]));
            is_seen[paths[i]] = true;
        }
        if (is_main_script(profile, function))
            evidence[function->file] = OWNER_USER;
    }
    return evidence;
}

static bool may_be_executed_text(const struct profile *profile, const struct function *function) {
    const char *file = profile_string(profile, function->file);
    return *file == '<' && !function->owner && function_is_python(profile, function) &&
           !name_is_of_generated_method(profile_string(profile, function->name)) &&
           !name_matches(file, NAMES("<frozen *", "<lambdifygenerated*", "<attrs *", "<decorator-*",
                                     "<makefun-*", "<class *", "<__array_*", "<eval_with_key*",
                                     "<stringsource>"));
}

static bool calls_builtin(const char *source, const char *call) {
    for (const char *at = source; (at = strstr(at, call)); at++)
        if (at == source || strchr(" \t\n(=[,;:", at[-1]))
            return true;
    return false;
}

static bool own_code_executes_text(const struct profile *profile, const uint8_t *owners) {
    SCOPED_FREE bool *is_seen = NEW_ARRAY(bool, string_pool_count(&profile->strings));
    for (function_id id = 1; id < profile->functions.count; id++) {
        const struct function *function = &profile->functions.items[id];
        if (owners[id] != OWNER_USER || is_seen[function->file] ||
            !function_is_python(profile, function))
            continue;
        is_seen[function->file] = true;
        SCOPED_TEXT source = {0};
        profile_read_source(profile, function->file, &source);
        if (calls_builtin(text_string(&source), "exec(") ||
            calls_builtin(text_string(&source), "eval("))
            return true;
    }
    return false;
}

// Libraries compile text too. It is the user's if her own code both executes text and calls this.
static void claim_executed_text(const struct profile *profile, uint8_t *owners) {
    size_t count = profile->functions.count;
    SCOPED_FREE bool *is_candidate = NEW_ARRAY(bool, count);
    bool has_candidates = false;
    for (function_id id = 1; id < count; id++)
        has_candidates |= is_candidate[id] =
            owners[id] != OWNER_USER &&
            may_be_executed_text(profile, &profile->functions.items[id]);
    if (!has_candidates || !own_code_executes_text(profile, owners))
        return;
    SCOPED_FREE function_id *innermost_python = NEW_ARRAY(function_id, profile->nodes.count);
    for (node_id node = 1; node < profile->nodes.count; node++) {
        function_id caller = innermost_python[profile->nodes.items[node].parent];
        function_id id = profile_node_frame(profile, node)->function;
        if (is_candidate[id] && owners[caller] == OWNER_USER)
            owners[id] = OWNER_USER;
        innermost_python[node] =
            function_is_python(profile, &profile->functions.items[id]) ? id : caller;
    }
}

void owners_decide(struct profile *profile, const struct profile *earlier) {
    if (earlier)
        keep_earlier_decisions(profile, earlier);
    SCOPED_FREE uint8_t *evidence = gather_path_evidence(profile);
    SCOPED_FREE uint8_t *owners = profile_function_owners(profile, evidence);
    claim_executed_text(profile, owners);
    for (function_id id = 1; id < profile->functions.count; id++)
        profile->functions.items[id].owner = owners[id];
}
