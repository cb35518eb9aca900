// Much time in stripped code, where not even the library's entry point says what it is doing.
#include "analysis/run/debug_packages.h"
#include "findings/candidates.h"

#define MIN_UNNAMED_PCT 20.0 // of all such code together
#define MIN_ONE_PCT 5.0

enum { MOST_FRAMES = 64 };

static bool is_below_named_entry(const struct rule_context *context, node_id node) {
    module_id module = profile_node_function(context->profile, node)->module;
    for (int i = 0; i < MOST_FRAMES; i++, node = node_parent(context, node)) {
        const struct function *function = profile_node_function(context->profile, node);
        if (function->module != module)
            break;
        if (!(function->flags & (FUNCTION_UNNAMED | FUNCTION_STARTUP)))
            return true;
    }
    return false;
}

// The Python on the stack says what such code is doing, and NumPy's insides would not help.
static bool is_explained_by_python(const struct rule_context *context, node_id node) {
    const struct stack_summary *stack = &context->stacks[node];
    const struct function *function = profile_node_function(context->profile, node);
    return (stack->python && stack->python != stack->own) ||
           name_matches(function_module_path(context->profile, function),
                        NAMES("*/numpy/*", "*/pandas/*", "*/scipy/*", "*/lib-dynload/*"));
}

// The user's innermost frame that has a name.
static node_id named_caller(const struct rule_context *context, node_id node) {
    node = context->stacks[node].own;
    for (int i = 0; i < MOST_FRAMES; i++, node = node_own_caller(context, node))
        if (!(profile_node_function(context->profile, node)->flags & FUNCTION_UNNAMED))
            return node;
    return 0;
}

struct jit_runtime {
    const char *const *modules;
    const char *name, *advice;
};

static const struct jit_runtime runtimes[] = {
    {NAMES("node", "nodejs", "libnode*"), "Node.js",
     "run node with --perf-basic-prof, and record again."},
    {NAMES("libjvm*"), "Java",
     "run java with -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit "
     "-XX:+PreserveFramePointer, and record again."},
    {NAMES("libcoreclr*"), ".NET", "set DOTNET_PerfMapEnabled=1, and record again."},
    {NAMES("libjulia*"), "Julia", "set ENABLE_GDBLISTENER=1, and record again."},
    {NAMES("libCling*", "libcling*", "cling", "libcppyy*"), "Cling",
     "set CLING_DEBUG=1, or CLING_PROFILE=1 to keep its optimizations, and record again."},
    {NAMES("libdnnl*", "libtorch_cpu*"), "PyTorch or oneDNN",
     "set ONEDNN_JIT_PROFILE=2, and record again."},
    {NAMES("libllvmlite*", "_dispatcher.*", "libjax*", "xla_extension*", "libpypy*", "*luajit*",
           "libpcre*"),
     NULL, NULL},
    {NAMES("*"), "a just-in-time compiler",
     "if the runtime can write a perf map (/tmp/perf-PID.map), turn that on and record again."},
};
#define UNKNOWN_RUNTIME (&runtimes[ARRAY_COUNT(runtimes) - 1])

static const struct jit_runtime *runtime_of_module(const char *path) {
    const struct jit_runtime *runtime = runtimes;
    while (!name_matches(path_base_name(path), runtime->modules))
        runtime++;
    return runtime;
}

// The runtime that called the code. Where its callers are lost: the only one that the program has.
static const struct jit_runtime *runtime_of_stack(const struct rule_context *context, node_id node,
                                                  const uint8_t *runtime_of,
                                                  const struct jit_runtime *sole) {
    for (; node; node = node_parent(context, node)) {
        const struct function *function = profile_node_function(context->profile, node);
        if (function->module)
            return &runtimes[runtime_of[function->module]];
    }
    return sole;
}

// The time of one library, or of one runtime's generated code.
struct nameless_group {
    const struct jit_runtime *runtime; // or NULL
    const char *library;
    struct candidates candidates;
    double own_weight;
    module_id module;
};
typedef VECTOR(struct nameless_group) nameless_groups;

static void groups_deinit(nameless_groups *groups) {
    vector_for_each (group, groups)
        candidates_deinit(&group->candidates);
    vector_deinit(groups);
}

static struct nameless_group *group_of(nameless_groups *groups, const struct jit_runtime *runtime,
                                       const char *library) {
    vector_for_each (group, groups)
        if (group->runtime == runtime && string_equals(group->library, library))
            return group;
    vector_push(groups, (struct nameless_group){runtime, library});
    return vector_last(groups);
}

static double gather(const struct rule_context *context, nameless_groups *groups) {
    const struct profile *profile = context->profile;
    SCOPED_FREE uint8_t *runtime_of = NEW_ARRAY(uint8_t, profile->modules.count);
    const struct jit_runtime *sole = NULL;
    for (module_id id = 0; id < profile->modules.count; id++) {
        const struct jit_runtime *runtime =
            runtime_of_module(profile_string(profile, profile->modules.items[id].path));
        runtime_of[id] = runtime - runtimes;
        if (runtime != UNKNOWN_RUNTIME)
            sole = !sole || sole == runtime ? runtime : UNKNOWN_RUNTIME;
    }
    double weight = 0;
    vector_for_each (leaf, &context->leaves) {
        const struct function *function = profile_node_function(profile, *leaf);
        bool is_own = node_layer(context, *leaf) == LAYER_USER;
        struct nameless_group *group;
        if (string_equals(node_name(context, *leaf), MARKER_GENERATED))
            group = group_of(
                groups, runtime_of_stack(context, *leaf, runtime_of, sole ?: UNKNOWN_RUNTIME), "");
        else if (function->flags & FUNCTION_UNNAMED &&
                 !node_has_trait(context, *leaf, TRAIT_SUPPORT) &&
                 (is_own || !(is_explained_by_python(context, *leaf) ||
                              is_below_named_entry(context, *leaf))))
            group = group_of(groups, NULL,
                             *function_module_path(profile, function)
                                 ? function_module_name(profile, function)
                                 : "an unknown binary");
        else
            continue;
        group->module = function->module;
        weight += node_unclaimed(context, *leaf);
        group->own_weight += is_own ? node_unclaimed(context, *leaf) : 0;
        candidates_add(context, &group->candidates, *leaf, named_caller(context, *leaf),
                       group->library);
    }
    return weight;
}

static struct error *evaluate(struct rule_context *context) {
    SCOPED(groups_deinit) nameless_groups groups = {0};
    if (100 * gather(context, &groups) < MIN_UNNAMED_PCT * context->notable_of)
        return NULL;
    vector_for_each (group, &groups) {
        // Where nothing can be done for names, the time stays with the line that ran it.
        if (group->runtime && !group->runtime->advice)
            continue;
        struct finding *finding = emit_finding(context, &group->candidates, MIN_ONE_PCT);
        if (!finding)
            continue;
        finding->gain = GAIN_UNKNOWN;
        finding->relation = "called from";
        if (group->runtime) {
            finding->title = "Code without names, made while the program ran";
            finding->evidence = context_format(context, "This code is in no file: %s made it.",
                                               group->runtime->name);
            finding->advice = group->runtime->advice;
            continue;
        }
        finding->title = context_format(context, "Code without names, in %s", group->library);
        finding->evidence = context_format(
            context, "No symbol covers this code in %s. Its time is right.", group->library);
        SCOPED_FREE char *install = debug_package_advice(context->profile, group->module);
        finding->advice =
            install ? context_format(context, "%s.", install)
            : group->own_weight >= finding->amount.weight / 2
                ? "build it with -g, do not strip it, and record again."
                : "install its debug symbols, and name their folder with --debug-dir.";
    }
    return NULL;
}

const struct rule unnamed_code_rule = {.name = "unnamed-code", .evaluate = evaluate};
