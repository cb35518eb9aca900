// Time under Python's import machinery, by package and by the user's line that asked for it.
#include "analysis/run/whole_run.h"
#include "analysis/tables/rows.h"
#include "findings/candidates.h"
#include "findings/code.h"
#include "findings/sites/calls.h"

#include <math.h>

// Nobody notices less.
#define MIN_IMPORT_SECONDS 0.1
// An idle package is pointed at, in place of the slowest, if it is this much of all imports.
#define MIN_IDLE_FRACTION 0.2
#define MAX_IMPORT_FRACTION 0.9
#define MAX_IDLE_USE 0.005 // of the time that importing it took

static const struct code_pattern importing[] = {
    {"importlib", NAMES("_find_and_load", "_handle_fromlist", "_gcd_import", "import_module")},
    {0}};
static const struct code_pattern module_bodies[] = {{"", NAMES("<module>")}, {0}};

static void set_words(struct finding *finding) {
    finding->title = "Importing modules";
    finding->advice = "this is paid once by each process, so do more in one run.";
}

// Each name is kept once, so its address can stand for it.
struct packages {
    struct string_pool names;
    const char **of_function;
};

static void packages_deinit(struct packages *packages) {
    string_pool_deinit(&packages->names);
    free(packages->of_function);
}

static const char *package_named(struct packages *packages, const char *name, size_t length) {
    return string_pool_get(&packages->names,
                           string_pool_intern_bytes(&packages->names, name, length));
}

static const char *package_of(const struct rule_context *context, struct packages *packages,
                              node_id node) {
    const char **known = &packages->of_function[node_function_id(context, node)];
    if (!*known) {
        const struct profile *profile = context->profile;
        size_t length;
        const char *name = python_package_of(
            profile_string(profile, profile_node_function(profile, node)->file), &length);
        *known = package_named(packages, name, length);
    }
    return *known;
}

static bool is_in_package(const struct rule_context *context, node_id node, const char *package) {
    const struct function *function = profile_node_function(context->profile, node);
    const char *path = function->module ? function_module_path(context->profile, function)
                                        : profile_string(context->profile, function->file);
    // conda keeps a package's binaries apart from it, as lib/libtorch_cpu.so.
    const char *name = path_base_name(path);
    name += function->module && string_starts_with(name, "lib") ? strlen("lib") : 0;
    return find_word(path, package) || (function->module && string_starts_with(name, package) &&
                                        strchr("_-.", name[strlen(package)]));
}

// A few samples may fall in a package that is never used: its hooks for fork and exit.
static bool is_used_later(const struct rule_context *context, struct marks imports,
                          const struct detail_tally *package) {
    double weight = 0;
    vector_for_each (leaf, &context->leaves) {
        const struct stack_summary *stack = &context->stacks[*leaf];
        if (stack->own && !mark_of(imports, *leaf) &&
            (is_in_package(context, stack->called, package->detail) ||
             is_in_package(context, stack->python, package->detail) ||
             is_in_package(context, stack->blamed_frame, package->detail)))
            weight += node_unclaimed(context, *leaf);
    }
    return weight > MAX_IDLE_USE * package->weight;
}

// Only an import that the user wrote, at the top of a file, is hers to remove or put off.
static bool is_written(struct rule_context *context, const struct detail_tally *package) {
    const struct own_line *line = &context->lines.items[package->line];
    const char *code = source_line(&context->sources, line->file, line->line);
    return code && find_word(code, "import") && find_word(code, package->detail) &&
           string_equals(context->short_names[line->function], "<module>");
}

static bool is_noticeable(const struct rule_context *context, double weight) {
    return !selection_is_time(context->selection) ||
           selection_value(context->selection, weight) >= MIN_IMPORT_SECONDS;
}

static bool has_run(const struct rule_context *context, string_id file, struct line_span function) {
    vector_for_each (line, &context->lines)
        if (line->node && line->file == file && line->line >= function.first &&
            line->line <= function.last)
            return true;
    return false;
}

// A package whose calls are quick has no samples, but its name stands in code that ran.
static bool is_named_in_running_code(struct rule_context *context,
                                     const struct detail_tally *package) {
    string_id file = context->lines.items[package->line].file;
    struct code_file code = code_file_of(&context->sources, file);
    read_imports(context, file);
    vector_for_each (import, &context->imports) {
        if (import->file != file || find_word(import->name, package->detail) != import->name)
            continue;
        for (uint32_t line = 1; line <= code.text.count; line++) {
            const char *text = code.text.lines[line - 1], *at = find_word(text, import->alias);
            if (!at || !strchr(".(", at[strlen(import->alias)] ?: ' ') ||
                find_word(text, "import") || memchr(text, '#', at - text))
                continue;
            struct line_span function = code_block_around(code, line, NAMES("def"));
            if (!function.first || has_run(context, file, function))
                return true;
        }
    }
    return false;
}

// Those that run afterwards, and those that the user's file imports itself.
static void list_needed(struct rule_context *context, struct packages *packages,
                        struct marks imports, string_id file, struct id_map *needed) {
    vector_for_each (leaf, &context->leaves)
        if (context->stacks[*leaf].own && !mark_of(imports, *leaf))
            id_map_set(needed,
                       (uintptr_t)package_of(context, packages, context->stacks[*leaf].python), 0);
    read_imports(context, file);
    vector_for_each (import, &context->imports)
        if (import->file == file)
            id_map_set(needed,
                       (uintptr_t)package_named(packages, import->name, strcspn(import->name, ".")),
                       0);
}

// A package is charged for all that it is the first to load, and some of that would have to stay.
static double removable_weight(struct rule_context *context, struct packages *packages,
                               struct marks imports, const struct detail_tally *package) {
    SCOPED(id_map_deinit) struct id_map needed = {0};
    list_needed(context, packages, imports, context->lines.items[package->line].file, &needed);
    double weight = 0;
    vector_for_each (leaf, &context->leaves) {
        bool is_in_idle = false, is_in_needed = false;
        for (node_id node = *leaf; mark_of(imports, *leaf) && node != context->stacks[*leaf].own;
             node = node_parent(context, node)) {
            if (!string_equals(node_name(context, node), "<module>"))
                continue;
            uint32_t unused;
            const char *loaded = package_of(context, packages, node);
            is_in_idle = string_equals(loaded, package->detail); // the outermost decides
            is_in_needed |= !is_in_idle && id_map_get(&needed, (uintptr_t)loaded, &unused);
        }
        weight += is_in_idle && !is_in_needed ? stack_self(context->selection, *leaf).weight : 0;
    }
    return fmin(weight, package->weight);
}

static bool is_worth_removing(const struct rule_context *context, const struct finding *finding,
                              double weight) {
    return weight >= MIN_IDLE_FRACTION * finding->amount.weight &&
           is_noticeable(context, 2 * weight);
}

static void describe(struct rule_context *context, struct finding *finding,
                     const struct candidates *candidates, struct marks imports,
                     struct packages *packages) {
    set_words(finding);
    finding->evidence = "Python was finding, reading and running modules for this line and others.";
    finding->is_aside = true;
    if (!candidates->details.count)
        return;
    const struct detail_tally *idle = NULL, *chosen = candidates->details.items;
    // A run that fails, or hardly gets past its imports, shows nothing of what it needs. NumPy is
    // loaded by nearly every other package, whether or not it is named.
    bool gets_to_work = finding->amount.weight < MAX_IMPORT_FRACTION * context->notable_of &&
                        !run_failed(context->profile);
    double saved = 0;
    vector_for_each (package, &candidates->details) {
        if (idle || !gets_to_work || string_equals(package->detail, "numpy") ||
            !is_worth_removing(context, finding, package->weight) ||
            !is_written(context, package) || is_named_in_running_code(context, package) ||
            is_used_later(context, imports, package))
            continue;
        saved = removable_weight(context, packages, imports, package);
        if (is_worth_removing(context, finding, saved))
            chosen = idle = package;
    }
    finding_point_at(finding, context, context->lines.items[chosen->line].node);
    finding->is_aside = !idle;
    finding->kept_fraction = idle ? fmax(1 - saved / finding->amount.weight, 0) : 0;
    if (idle)
        finding->advice = context_format(context,
                                         "this run hardly uses %s: remove the import if you can, "
                                         "or move it into the function that needs it.",
                                         idle->detail);
    finding->title = context_format(context, "Importing modules, such as %s", chosen->detail);
    finding->evidence = context_format(
        context, "The time goes to loading %s.%s", describe_details(context, candidates),
        idle ? context_format(context, " Next to no time is spent in %s afterwards.", idle->detail)
             : "");
}

static struct error *evaluate(struct rule_context *context) {
    SCOPED_MARKS imports = mark_stacks(context, importing, BELOW_OWN_CODE);
    if (!imports.outermost)
        return NULL;
    SCOPED_MARKS bodies = mark_stacks(context, module_bodies, BELOW_OWN_CODE);
    SCOPED(packages_deinit)
    struct packages packages = {.of_function =
                                    NEW_ARRAY(const char *, context->profile->functions.count)};
    SCOPED_CANDIDATES candidates = {0};
    vector_for_each (leaf, &context->leaves)
        if (mark_of(imports, *leaf))
            candidates_add(context, &candidates, *leaf, *leaf,
                           package_of(context, &packages, mark_of(bodies, *leaf)));
    struct finding *finding = emit_finding(context, &candidates, MIN_FINDING_PCT);
    if (finding && is_noticeable(context, finding->amount.weight))
        describe(context, finding, &candidates, imports, &packages);
    else if (finding)
        context_drop_finding(context);
    return NULL;
}

// Imports nest, so the one largest total holds them all.
static struct error *evaluate_table(struct rule_context *context) {
    const struct code_pattern loading[] = {{"importlib", NAMES("_find_and_load")}, {0}};
    SCOPED_FREE bool *matches = match_patterns(context, loading);
    double total = 0;
    vector_for_each (cost, &context->profile->function_costs)
        if (matches && matches[cost->function] && cost->metric == context->selection->metric) {
            total = cost->total > total ? cost->total : total;
            context->is_explained[cost->function] = true;
        }
    struct amount amount = amount_of_cost(context->selection, total);
    if (!context_is_notable(context, amount, MIN_FINDING_PCT) || !is_noticeable(context, total) ||
        !context_has_room_for(context, amount))
        return NULL;
    struct finding *finding = context_add_finding(context, amount);
    set_words(finding);
    finding->evidence = "The file's table gives this time to Python's import machinery.";
    finding->is_aside = true;
    return NULL;
}

const struct rule imports_rule = {
    .name = IMPORTS_RULE, .evaluate = evaluate, .evaluate_table = evaluate_table};
