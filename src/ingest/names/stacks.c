// Names a raw tree's stacks: each of its nodes becomes a node of the profile's tree.
#include "ingest/steps.h"

#include "base/wildcards.h"
#include "ingest/names/calls.h"
#include "ingest/names/compiled_python.h"
#include "ingest/names/transfers.h"
#include "ingest/python/expressions.h"
#include "profile/model/roles.h"

// Without debug files the first frames have no names, and are known by their place: what comes
// before libc calls main, or libc's own first frames.
enum { STARTUP_DEPTH = 3 };

// What a stack amounts to down to one raw frame, which may be several in the profile, or none.
struct level {
    node_id node;
    uint32_t wrapper_depth; // of its frame: see compiled_python.h
    bool is_incomplete;
    bool is_in_collection;
    uint8_t depth; // while this may be start-up code; else more than STARTUP_DEPTH
};

struct stack_namer {
    const struct ingest *ingest;
    struct profile *profile;
    struct id_map frame_of_python_line;
    struct id_map frame_of_symbol;
};

static void stack_namer_deinit(struct stack_namer *namer) {
    id_map_deinit(&namer->frame_of_python_line);
    id_map_deinit(&namer->frame_of_symbol);
}

static struct level add_frame(struct profile *profile, struct level level, frame_id frame,
                              bool caller_guessed) {
    if (caller_guessed) {
        struct frame guessed = profile->frames.items[frame];
        guessed.caller_guessed = true;
        frame = profile_intern_frame(profile, guessed);
    }
    level.node = profile_intern_node(profile, level.node, frame);
    level.wrapper_depth = 0;
    return level;
}

static struct level add_marker(struct profile *profile, struct level level, const char *marker) {
    return add_frame(profile, level, profile_intern_marker(profile, marker), false);
}

static struct level enter_collection(struct profile *profile, struct level level) {
    level.is_in_collection = true;
    return add_marker(profile, level, MARKER_COLLECTION);
}

static frame_id python_frame(struct stack_namer *namer, struct raw_frame raw) {
    // Known bytecode tells its function.
    uint64_t key =
        raw.bytecode_plus_one ? raw.address : (uint64_t)raw.owner << PYTHON_LINE_BITS | raw.line;
    frame_id id;
    if (id_map_get(&namer->frame_of_python_line, key, &id))
        return id;
    struct frame frame = {.function = raw.owner, .line = (uint32_t)raw.line};
    // A module's code begins with an instruction on line 0.
    frame.line = frame.line ? frame.line : namer->profile->functions.items[raw.owner].line;
    if (raw.bytecode_plus_one)
        frame.expression =
            ingest_expression(namer->ingest, raw.bytecode_plus_one - 1, raw.instruction);
    id = profile_intern_frame(namer->profile, frame);
    id_map_set(&namer->frame_of_python_line, key, id);
    return id;
}

static frame_id generated_frame(struct stack_namer *namer, const struct known_symbol *symbol) {
    struct profile *profile = namer->profile;
    if (!symbol)
        return profile_intern_marker(profile, MARKER_GENERATED);
    frame_id id;
    if (!id_map_get(&namer->frame_of_symbol, (uintptr_t)symbol, &id)) {
        id = profile_intern_frame(
            profile, (struct frame){.function = intern_jit_function(profile, symbol->name)});
        id_map_set(&namer->frame_of_symbol, (uintptr_t)symbol, id);
    }
    return id;
}

// The agent holds its signal back during fork, and lets it through in a handler that libc then
// calls. The time is that of fork itself.
static node_id leave_fork_handlers(const struct profile *profile, node_id node) {
    enum { MOST_FRAMES_BELOW_FORK = 3 };
    node_id caller = node;
    for (int i = 0; i <= MOST_FRAMES_BELOW_FORK && (node_roles(profile, caller) & ROLE_LIBC); i++) {
        if (string_equals(profile_string(profile, profile_node_function(profile, caller)->name),
                          "fork"))
            return caller;
        caller = profile->nodes.items[caller].parent;
    }
    return node;
}

static bool wraps(const struct ingest *ingest, struct level caller, frame_id callee) {
    const struct profile *profile = ingest->profile;
    uint32_t depth = 0;
    id_map_get(&ingest->wrapper_depth_of_frame, callee, &depth);
    return depth < caller.wrapper_depth && profile_node_function(profile, caller.node)->name ==
                                               profile_frame_function(profile, callee)->name;
}

// gcc splits a function after its first tests. That the head calls the rest is no recursion.
static bool calls_own_part(const struct ingest *ingest, node_id caller, frame_id callee) {
    const struct profile *profile = ingest->profile;
    frame_id head = profile->nodes.items[caller].frame;
    uint32_t unused;
    return profile->frames.items[head].function == profile->frames.items[callee].function &&
           id_map_get(&ingest->split_frames, callee, &unused) &&
           !id_map_get(&ingest->split_frames, head, &unused);
}

static struct level add_native(const struct ingest *ingest, struct level level,
                               const struct binary *binary, struct raw_frame raw) {
    struct profile *profile = ingest->profile;
    if ((binary->flags & MODULE_IS_AGENT) && !ingest_is_of_first_format(ingest))
        level.node = leave_fork_handlers(profile, level.node);
    uint32_t index;
    if ((binary->flags & MODULE_IS_AGENT) ||
        !id_map_get(&binary->index_of_address, raw.address, &index))
        return level;
    const uint32_t *first = &binary->first_frame.items[index];
    for (uint32_t i = first[0]; i < first[1]; i++) {
        frame_id frame = binary->frames.items[i];
        if (binary->names_its_collector && !level.is_in_collection &&
            (function_roles(profile, profile->frames.items[frame].function) & ROLE_COLLECTOR))
            level = enter_collection(profile, level);
        if ((level.wrapper_depth && wraps(ingest, level, frame)) ||
            calls_own_part(ingest, level.node, frame))
            level.node = profile->nodes.items[level.node].parent;
        level = add_frame(profile, level, frame, i == first[0] && raw.caller_guessed);
        id_map_get(&ingest->wrapper_depth_of_frame, frame, &level.wrapper_depth);
    }
    return level;
}

static struct level add_tail_callers(const struct ingest *ingest, struct level level,
                                     struct raw_frame caller, struct raw_frame callee) {
    if (caller.kind != RAW_NATIVE || callee.kind != RAW_NATIVE)
        return level;
    for (int side = 0; side <= (caller.owner != callee.owner); side++) {
        const struct binary *binary = &ingest->binaries.items[side ? callee.owner : caller.owner];
        const struct native_call *call = binary_find_call(binary, caller, callee);
        for (size_t i = 0; call && i < call->passed_count; i++)
            level =
                add_native(ingest, level, binary, (struct raw_frame){.address = call->passed[i]});
    }
    return level;
}

// A name in the stack is surer than the flag, which stays set while a finalizer lets others run.
static bool has_named_collector(const struct ingest *ingest, const struct ingested_stream *stream) {
    vector_for_each (index, &stream->python_binaries)
        if (ingest->binaries.items[*index].names_its_collector)
            return true;
    return false;
}

// CPython's own JIT, from 3.13, names nothing before 3.15. Any other code is called through an
// extension module.
static bool is_entered_by_interpreter(const struct ingest *ingest, struct level caller) {
    enum { FIRST_VERSION_WITH_JIT = 0x030d0000 };
    if (ingest->python_version < FIRST_VERSION_WITH_JIT || caller.is_incomplete)
        return false;
    const struct function *function = profile_node_function(ingest->profile, caller.node);
    return function->language == LANGUAGE_PYTHON ||
           ((function->flags & FUNCTION_INTERPRETER) &&
            ((function->flags & FUNCTION_UNNAMED) ||
             name_matches(profile_string(ingest->profile, function->name),
                          NAMES("_PyEval_*", "PyEval_*", "_PyJIT*", "_TAIL_CALL_*", "gen_send*",
                                PYTHON_JIT_NAME))));
}

static frame_id python_jit_frame(struct profile *profile) {
    struct function function = python_jit_function(profile);
    return profile_intern_frame(
        profile, (struct frame){.function = profile_intern_function(profile, function)});
}

static struct level add_raw_frame(struct stack_namer *namer, struct level level,
                                  struct raw_frame raw) {
    const struct ingest *ingest = namer->ingest;
    struct profile *profile = namer->profile;
    switch (raw.kind) {
    case RAW_NATIVE:
        return add_native(ingest, level, &ingest->binaries.items[raw.owner], raw);
    case RAW_PYTHON:
        return ingest->omits_python ? level
                                    : add_frame(profile, level, python_frame(namer, raw), false);
    case RAW_GENERATED:
        if (!raw.symbol && is_entered_by_interpreter(ingest, level))
            return add_frame(profile, level, python_jit_frame(profile), raw.caller_guessed);
        return add_frame(profile, level, generated_frame(namer, raw.symbol), raw.caller_guessed);
    case RAW_COLLECTION_FLAG:
        return has_named_collector(ingest, &ingest->streams.items[raw.owner])
                   ? level
                   : enter_collection(profile, level);
    case RAW_TRANSFER:
        level.node = add_transfer(profile, level.node, raw);
        return level;
    default:
        level.is_incomplete |= string_equals(raw.marker, MARKER_INCOMPLETE);
        return add_marker(profile, level, raw.marker);
    }
}

// Marks the caller if `callee` shows it to be start-up code. Returns the callee's depth.
static uint8_t follow_startup(const struct stack_namer *namer, struct level caller,
                              struct raw_frame callee) {
    enum { PAST_STARTUP = STARTUP_DEPTH + 1 };
    if (caller.depth > STARTUP_DEPTH || callee.kind == RAW_MARKER || callee.kind == RAW_TRANSFER)
        return PAST_STARTUP;
    if (caller.depth == 0)
        return 1;
    bool is_runtime = callee.kind == RAW_NATIVE &&
                      (native_roles("", namer->ingest->binaries.items[callee.owner].identity.path) &
                       (ROLE_LIBC | ROLE_LOADER));
    struct profile *profile = namer->profile;
    struct function *function =
        profile_frame_function(profile, profile->nodes.items[caller.node].frame);
    if ((caller.depth > 1 || is_runtime) && (function->flags & FUNCTION_UNNAMED))
        function->flags |= FUNCTION_STARTUP;
    return is_runtime ? caller.depth + 1 : PAST_STARTUP;
}

node_id *ingest_name_stacks(const struct ingest *ingest, const struct raw_tree *tree) {
    SCOPED(stack_namer_deinit) struct stack_namer namer = {ingest, ingest->profile};
    SCOPED_FREE struct level *levels = NEW_ARRAY(struct level, tree->nodes.count);
    node_id *nodes = NEW_ARRAY(node_id, tree->nodes.count);
    for (size_t i = RAW_ROOT + 1; i < tree->nodes.count; i++) {
        const struct raw_node *raw = &tree->nodes.items[i];
        levels[i] = add_tail_callers(ingest, levels[raw->parent],
                                     tree->nodes.items[raw->parent].frame, raw->frame);
        levels[i] = add_raw_frame(&namer, levels[i], raw->frame);
        levels[i].depth = follow_startup(&namer, levels[raw->parent], raw->frame);
        nodes[i] = levels[i].node;
    }
    return nodes;
}
