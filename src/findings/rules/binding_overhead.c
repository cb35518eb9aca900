// The glue between Python and compiled code, where calls are so small that it outweighs them.
#include "findings/candidates.h"

#define MIN_BINDING_PCT 5.0
// Of a line's time. Below it, the calls do enough to be worth their glue.
#define MIN_GLUE_FRACTION 0.3
// A compiler may inline the real work into a wrapper, whose time then only looks like glue. True
// glue has this much of its time in the interpreter, converting and looking up.
#define MIN_INTERPRETER_FRACTION 0.1

// More of a library's Python functions than this are no thin wrapper: the calls are its own affair.
enum { MOST_WRAPPERS = 2 };

static const struct {
    const char *name;
    const struct code_pattern *patterns;
} generators[] = {
    {"SWIG",
     (const struct code_pattern[]){{NULL, NAMES("_wrap_*", "SWIG_*", "swig::*", "Swig*", "swig_*")},
                                   {0}}},
    {"pybind11",
     (const struct code_pattern[]){
         {NULL, NAMES("pybind11::*", "pybind11_meta_*", "pybind11_object_*")}, {0}}},
    {"nanobind", (const struct code_pattern[]){{NULL, NAMES("nanobind::*")}, {0}}},
    {"Boost.Python", (const struct code_pattern[]){{NULL, NAMES("boost::python::*")}, {0}}},
    {"f2py", (const struct code_pattern[]){{NULL, NAMES("f2py_rout_*", "*_from_pyobj")}, {0}}},
    {"cffi", (const struct code_pattern[]){{"_cffi_backend"}, {NULL, NAMES("_cffi_f_*")}, {0}}},
    {"ctypes", (const struct code_pattern[]){{"/_ctypes"},
                                             {"/libffi"},
                                             {"/ctypes/__init__.py"},
                                             {"numpy/ctypeslib"},
                                             {"core/_internal.py", NAMES("data_as")},
                                             {NULL, NAMES("PyCFuncPtr_call", "_ctypes_callproc")},
                                             {0}}},
};

struct glue {
    uint8_t *generator_of_function; // its index plus 1, or 0
    struct glue_state {
        node_id caller;        // the user's innermost Python frame that is not generated
        uint8_t generator;     // not 0 if the stack ends in glue
        uint8_t wrapper_count; // a library's Python frames since `caller`
    } * of_node;
};

static void glue_deinit(struct glue *glue) {
    free(glue->generator_of_function);
    free(glue->of_node);
}

static bool find_glue_functions(const struct rule_context *context, struct glue *glue) {
    size_t count = context->profile->functions.count;
    glue->generator_of_function = NEW_ARRAY(uint8_t, count);
    bool has_any = false;
    for (size_t i = 0; i < ARRAY_COUNT(generators); i++) {
        SCOPED_FREE bool *matches = match_patterns(context, generators[i].patterns);
        has_any |= matches != NULL;
        for (function_id id = 1; matches && id < count; id++)
            if (matches[id] && !glue->generator_of_function[id])
                glue->generator_of_function[id] = i + 1;
    }
    return has_any;
}

// _wrap_Point_norm and its overload _wrap_Point_norm__SWIG_1 wrap `norm`.
static bool wraps(const char *wrapper, const char *name) {
    const char *overload = strstr(wrapper, "__SWIG_");
    size_t end = overload ? (size_t)(overload - wrapper) : strlen(wrapper), length = strlen(name);
    return end > length && wrapper[end - length - 1] == '_' &&
           strncmp(wrapper + end - length, name, length) == 0;
}

// SWIG writes a Python function for each wrapper, with the same name.
static void find_swig_proxies(const struct rule_context *context, struct glue *glue) {
    for (node_id node = 1; node < context->selection->profile_node_count; node++) {
        uint8_t generator = glue->generator_of_function[node_function_id(context, node)];
        const char *wrapper = node_name(context, node);
        node_id proxy = context->stacks[node_parent(context, node)].blamed_frame;
        if (!generator || !string_starts_with(wrapper, "_wrap_") ||
            !node_has_trait(context, proxy, TRAIT_PYTHON))
            continue;
        const char *name = node_name(context, proxy);
        bool is_constructor = string_equals(name, "__init__") && strstr(wrapper, "_new_");
        if (is_constructor || wraps(wrapper, name))
            glue->generator_of_function[node_function_id(context, proxy)] = generator;
    }
}

// What libffi's innermost frame calls is the real function, even if that is one of libc's.
static bool is_call_gate(const struct rule_context *context, node_id node) {
    const struct function *function = profile_node_function(context->profile, node);
    return strstr(function_module_path(context->profile, function), "/libffi") != NULL;
}

static void follow_stacks(const struct rule_context *context, struct glue *glue) {
    size_t count = context->selection->profile_node_count;
    glue->of_node = NEW_ARRAY(struct glue_state, count);
    for (node_id node = 1; node < count; node++) {
        node_id parent = node_parent(context, node);
        struct glue_state state = glue->of_node[parent];
        uint8_t generator = glue->generator_of_function[node_function_id(context, node)];
        if (generator) {
            state.generator = state.wrapper_count <= MOST_WRAPPERS ? generator : 0;
        } else if (!node_has_trait(context, node, TRAIT_SUPPORT) ||
                   (state.generator && is_call_gate(context, parent))) {
            state.generator = 0;
            if (node_has_trait(context, node, TRAIT_PYTHON) && context->stacks[node].own == node)
                state = (struct glue_state){.caller = node};
            else if (node_has_trait(context, node, TRAIT_PYTHON) &&
                     state.wrapper_count <= MOST_WRAPPERS)
                state.wrapper_count++;
        }
        glue->of_node[node] = state;
    }
}

struct binding_weights {
    double all, glue, interpreter;
};

static void gather(const struct rule_context *context, const struct glue *glue,
                   struct candidates *candidates) {
    SCOPED_FREE struct binding_weights *lines =
        NEW_ARRAY(struct binding_weights, context->lines.count);
    vector_for_each (leaf, &context->leaves) {
        struct glue_state state = glue->of_node[*leaf];
        struct binding_weights *line = &lines[node_own_line(context, state.caller)];
        double weight = node_unclaimed(context, *leaf);
        line->all += weight;
        line->glue += state.generator ? weight : 0;
        line->interpreter += ends_in_interpreter(context, *leaf) ? weight : 0;
    }
    vector_for_each (leaf, &context->leaves) {
        struct glue_state state = glue->of_node[*leaf];
        const struct binding_weights *line = &lines[node_own_line(context, state.caller)];
        // The interpreter's share of such a line goes to making the calls and freeing their
        // results.
        bool is_overhead = state.generator || context->stacks[*leaf].blamed_frame == state.caller;
        if (state.caller && is_overhead && line->glue >= MIN_GLUE_FRACTION * line->all &&
            line->interpreter >= MIN_INTERPRETER_FRACTION * line->glue)
            candidates_add(context, candidates, *leaf, state.caller,
                           state.generator ? generators[state.generator - 1].name : "");
    }
}

static struct error *evaluate(struct rule_context *context) {
    SCOPED(glue_deinit) struct glue glue = {0};
    if (!context->has_interpreter_frames || !find_glue_functions(context, &glue))
        return NULL;
    find_swig_proxies(context, &glue);
    follow_stacks(context, &glue);
    SCOPED_CANDIDATES candidates = {0};
    gather(context, &glue, &candidates);
    for (struct finding *finding;
         (finding = emit_next_function(context, &candidates, MIN_BINDING_PCT));) {
        finding->title = context_format(context, "Crossing between Python and compiled code (%s)",
                                        candidates.details.items[0].detail);
        finding->evidence = "The time is in the wrappers that check and convert each call's "
                            "arguments and results, not in the functions that they call.";
        finding->advice = "make fewer, larger calls: pass whole arrays in place of one item at a "
                          "time, or move this loop into the compiled code.";
    }
    return NULL;
}

const struct rule binding_overhead_rule = {.name = "binding-overhead", .evaluate = evaluate};
