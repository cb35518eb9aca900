// Time under Python's import machinery, by package and by the user's line that asked for it.
#include "analysis/findings/function_tables.h"
#include "analysis/findings/suspects.h"
#include "profile/ownership.h"

// Nobody notices less.
#define MIN_IMPORT_SECONDS 0.1
// An idle package is pointed at, in place of the slowest, if it is this much of all imports.
#define MIN_IDLE_FRACTION 0.2

static const struct code_pattern importing[] = {
    {"importlib", NAMES("_find_and_load", "_handle_fromlist", "_gcd_import", "import_module")},
    {0}};
static const struct code_pattern module_bodies[] = {{"", NAMES("<module>")}, {0}};

static void set_words(struct finding *finding) {
    finding->title = "Importing modules";
    finding->advice = "remove the imports that you do not use, and move those that you seldom need "
                      "into the functions that need them.";
}

// "scipy" for any file of SciPy's; "json" for json/decoder.py.
static const char *package_of(struct inquiry *inquiry, struct string_pool *names, node_id node) {
    const char *path =
        profile_string(inquiry->profile, profile_node_function(inquiry->profile, node)->file);
    size_t length;
    const char *package = path_python_package(path, &length);
    if (!package) {
        const char *version = strstr(path, "/python3");
        package = version && strchr(version + 1, '/') ? strchr(version + 1, '/') + 1
                                                      : path_base_name(path);
        package += string_starts_with(package, "<frozen ") ? strlen("<frozen ") : 0;
        length = strcspn(package, "/.>");
    }
    return string_pool_get(names, string_pool_intern_bytes(names, package, length));
}

// Whether any sample outside an import ran the package's code.
static bool is_used_later(const struct inquiry *inquiry, struct marks imports,
                          const char *package) {
    const struct profile *profile = inquiry->profile;
    SCOPED_FREE bool *is_seen = NEW_ARRAY(bool, profile->functions.count);
    SCOPED_FREE char *folder = string_format("/%s/", package);
    SCOPED_FREE char *file = string_format("/%s.py", package);
    for (node_id node = 1; node < inquiry->selection->profile_node_count; node++) {
        function_id id = node_function_id(inquiry, node);
        if (mark_of(imports, node) || is_seen[id])
            continue;
        is_seen[id] = true;
        const struct function *function = &profile->functions.items[id];
        const char *path = profile_string(profile, function->file);
        if (strstr(path, folder) || string_ends_with(path, file) ||
            string_starts_with(path, folder + 1) ||
            strstr(function_module_path(profile, function), folder))
            return true;
    }
    return false;
}

static void describe(struct inquiry *inquiry, struct finding *finding,
                     const struct suspects *suspects, struct marks imports) {
    set_words(finding);
    finding->evidence = "Python was finding, reading and running modules for this line and others.";
    if (!suspects->details.count)
        return;
    const struct tally *idle = NULL, *chosen = suspects->details.items;
    vector_for_each (package, &suspects->details)
        if (!idle && package->weight >= MIN_IDLE_FRACTION * finding->amount.weight &&
            !is_used_later(inquiry, imports, package->detail))
            chosen = idle = package;
    finding_point_at(finding, inquiry, inquiry->lines.items[chosen->line].node);
    finding->title = inquiry_format(inquiry, "Importing modules, such as %s", chosen->detail);
    finding->evidence = inquiry_format(
        inquiry, "The time goes to loading %s.%s", describe_details(inquiry, suspects),
        idle ? inquiry_format(inquiry, " No sample found %s at work afterwards.", idle->detail)
             : "");
}

static bool is_noticeable(const struct inquiry *inquiry, double weight) {
    return !selection_is_time(inquiry->selection) ||
           selection_value(inquiry->selection, weight) >= MIN_IMPORT_SECONDS;
}

static struct error *judge(struct inquiry *inquiry) {
    SCOPED_MARKS imports = mark_stacks(inquiry, importing, BELOW_OWN_CODE);
    if (!imports.outermost)
        return NULL;
    SCOPED_MARKS bodies = mark_stacks(inquiry, module_bodies, BELOW_OWN_CODE);
    SCOPED(string_pool_deinit) struct string_pool names = {0};
    SCOPED_FREE const char **packages = NEW_ARRAY(const char *, inquiry->profile->functions.count);
    SCOPED_SUSPECTS suspects = {0};
    vector_for_each (leaf, &inquiry->leaves) {
        node_id body = mark_of(bodies, *leaf);
        // What Python imports before the user's code starts is beyond the user's reach.
        if (!mark_of(imports, *leaf) || !inquiry->stacks[*leaf].own)
            continue;
        const char **package = &packages[node_function_id(inquiry, body)];
        *package = *package ?: package_of(inquiry, &names, body);
        suspect(inquiry, &suspects, *leaf, *leaf, *package);
    }
    if (!is_noticeable(inquiry, suspects_amount(inquiry, &suspects).weight))
        return NULL;
    struct finding *finding = convict(inquiry, &suspects, MIN_FINDING_PCT);
    if (finding)
        describe(inquiry, finding, &suspects, imports);
    return NULL;
}

static struct error *judge_table(struct inquiry *inquiry) {
    const struct code_pattern loading[] = {{"importlib", NAMES("_find_and_load")}, {0}};
    struct finding *finding = convict_from_table(inquiry, loading, 0);
    if (finding && is_noticeable(inquiry, finding->amount.weight))
        set_words(finding);
    else if (finding)
        inquiry->findings->list.count--;
    return NULL;
}

const struct rule imports_rule = {.name = "imports", .judge = judge, .judge_table = judge_table};
