// Turns each binary's addresses into frames.
#include "ingest/steps.h"

#include "base/demangle.h"
#include "base/parallel.h"
#include "base/progress.h"
#include "base/wildcards.h"
#include "ingest/names/calls.h"
#include "ingest/names/compiled_python.h"
#include "ingest/names/earlier_names.h"
#include "ingest/names/hot_code.h"
#include "profile/model/notes.h"
#include "profile/model/roles.h"
#include "stream/properties.h"

#include <stdatomic.h>

struct job {
    struct binary *binary;
    struct arena imports;
    struct symbol_result result;
};

struct symbolizer {
    struct ingest *ingest;
    VECTOR(struct job) jobs;
    atomic_size_t done_count;
    const struct ingest_pace *pace; // only when working ahead
    struct earlier_names earlier;
    struct cython_names cython;
    struct numba_names numba;
    struct id_map string_of_address; // for names that last as long as the jobs
};

// The most work first, so that the cores finish together.
static int compare_jobs(const void *left, const void *right) {
    const struct binary *a = ((const struct job *)left)->binary,
                        *b = ((const struct job *)right)->binary;
    int order = COMPARE(b->addresses.count, a->addresses.count);
    return order ? order : COMPARE(a->module, b->module);
}

// Whoever opens the file checks its build, so the last of a path needs no check here.
static int find_held_file(const struct ingest_options *options, const struct binary *binary) {
    int fd = -1;
    for (size_t i = 0; i < options->held_file_count; i++) {
        if (!string_equals(options->held_files[i].path, binary->identity.path))
            continue;
        if (fd >= 0 && binary_matches(&binary->identity, fd))
            break;
        fd = options->held_files[i].fd;
    }
    return fd;
}

static struct symbol_request request_for(const struct ingest_options *options,
                                         const struct binary *binary) {
    return (struct symbol_request){.binary = binary->identity,
                                   .held_fd = find_held_file(options, binary),
                                   .image = binary->image.bytes,
                                   .image_size = binary->image.size,
                                   .debug_folders = options->debug_folders,
                                   .debug_folder_count = options->debug_folder_count,
                                   .addresses = binary->addresses.items,
                                   .address_count = binary->addresses.count,
                                   .calls = binary->calls.items,
                                   .call_count = binary->calls.count,
                                   .heat = binary->heat.items,
                                   .heat_count = binary->heat.count,
                                   .cache = options->binaries};
}

static bool may_go_on(const struct symbolizer *symbolizer) {
    return !symbolizer->pace || symbolizer->pace->may_go_on(symbolizer->pace->context);
}

static void name_imports(size_t index, void *context) {
    struct symbolizer *symbolizer = context;
    struct job *job = &symbolizer->jobs.items[index];
    struct symbol_request request = request_for(symbolizer->ingest->options, job->binary);
    if (may_go_on(symbolizer))
        symbols_name_imports(&request, &job->imports);
}

static void resolve_ahead(size_t index, void *context) {
    struct symbolizer *symbolizer = context;
    struct job *job = &symbolizer->jobs.items[index];
    if (!may_go_on(symbolizer))
        return;
    struct symbol_request request = request_for(symbolizer->ingest->options, job->binary);
    request.most_unpacked_bytes = symbolizer->pace->most_unpacked_bytes;
    symbols_work_ahead(&request, &job->result);
    vector_for_each (frame, &job->result.frames)
        native_roles(frame->name, job->binary->identity.path); // which remembers the answer
}

static void resolve(size_t index, void *context) {
    struct symbolizer *symbolizer = context;
    struct job *job = &symbolizer->jobs.items[index];
    struct binary *binary = job->binary;
    symbol_list_sort(&binary->symbols);
    struct symbol_request request = request_for(symbolizer->ingest->options, binary);
    symbols_resolve(&request, &job->result);
    binary->addresses.count = 0;
    vector_for_each (address, &job->result.addresses)
        vector_push(&binary->addresses, *address);
    progress_step("finding function names", ++symbolizer->done_count, symbolizer->jobs.count);
}

// Code that Numba or XLA brings along is theirs; what Cling or Julia compiles is mostly the user's.
static void name_generated_code(struct symbolizer *symbolizer, const struct binary *binary,
                                struct named_frame *named) {
    struct profile *profile = symbolizer->ingest->profile;
    if (numba_translate(&symbolizer->numba, named))
        return;
    named->function.language = LANGUAGE_JIT;
    if (string_starts_with(profile_string(profile, named->function.name), "py::jit"))
        named->function = python_jit_function(profile);
    if (name_matches(binary->jit_compiler, NAMES("Numba", "XLA")))
        named->function.module = profile_intern_module(
            profile, (struct module){profile_intern(profile, binary->identity.path)});
    if (named->function.flags & FUNCTION_UNNAMED)
        named->function = (struct function){profile_intern(profile, MARKER_GENERATED),
                                            .language = LANGUAGE_MARKER};
}

// Cython's C may have gone since the run was first parsed.
static void keep_earlier_lines(struct symbolizer *symbolizer, struct named_frame *named) {
    struct profile *profile = symbolizer->ingest->profile;
    const struct frame *then =
        earlier_names_find(&symbolizer->earlier, profile, named->function.module,
                           named->frame.address, named->frame.inline_depth);
    if (!then || !then->line ||
        symbolizer->earlier.profile->functions.items[then->function].language != LANGUAGE_CYTHON)
        return;
    frame_id copy = earlier_names_copy(&symbolizer->earlier, then, profile, named->function.module);
    named->frame = profile->frames.items[copy];
    named->function = profile->functions.items[named->frame.function];
}

// A binary's frames share their names and paths, which are long.
static string_id intern_lasting(struct symbolizer *symbolizer, const char *text) {
    string_id id;
    if (!id_map_get(&symbolizer->string_of_address, (uintptr_t)text, &id))
        id_map_set(&symbolizer->string_of_address, (uintptr_t)text,
                   id = profile_intern(symbolizer->ingest->profile, text));
    return id;
}

static void add_frame(struct symbolizer *symbolizer, struct binary *binary, uint64_t address,
                      const struct symbol_frame *symbol, size_t inline_depth) {
    struct profile *profile = symbolizer->ingest->profile;
    struct named_frame named = {
        .function = {.name = intern_lasting(symbolizer, symbol->name),
                     .signature = intern_lasting(symbolizer, symbol->signature),
                     .module = binary->module,
                     .file = intern_lasting(symbolizer, symbol->definition_file),
                     .line = symbol->definition_line,
                     .language = LANGUAGE_NATIVE,
                     .flags = (symbol->is_unnamed ? FUNCTION_UNNAMED : 0) |
                              (symbol->is_unoptimized ? FUNCTION_UNOPTIMIZED : 0)},
        .frame = {.address = address,
                  .file = intern_lasting(symbolizer, symbol->file),
                  .line = symbol->line,
                  .inline_depth = inline_depth}};
    named.function.file = cell_names_file(&symbolizer->ingest->cells, named.function.file);
    named.frame.file = cell_names_file(&symbolizer->ingest->cells, named.frame.file);
    if (binary->jit_compiler)
        name_generated_code(symbolizer, binary, &named);
    else
        cython_translate(&symbolizer->cython, &named);
    if (named.function.language == LANGUAGE_CYTHON)
        keep_earlier_lines(symbolizer, &named);
    struct frame frame = named.frame;
    frame.function = profile_intern_function(profile, named.function);
    role_set roles = function_roles(profile, frame.function);
    bool is_interpreter = (binary->flags & MODULE_IS_PYTHON) && (roles & ROLE_PYTHON_API);
    profile->functions.items[frame.function].flags |=
        (is_interpreter ? FUNCTION_INTERPRETER : 0) | (roles & ROLE_STARTUP ? FUNCTION_STARTUP : 0);
    vector_push(&binary->frames, profile_intern_frame(profile, frame));
    if (symbol->is_split_part)
        id_map_set(&symbolizer->ingest->split_frames, *vector_last(&binary->frames), 0);
    if (named.wrapper_depth)
        id_map_set(&symbolizer->ingest->wrapper_depth_of_frame, *vector_last(&binary->frames),
                   named.wrapper_depth);
}

static void add_earlier_frames(struct symbolizer *symbolizer, struct binary *binary,
                               const struct frame *frame) {
    struct profile *profile = symbolizer->ingest->profile;
    uint64_t address = frame->address;
    for (uint16_t depth = 1; frame && depth; depth++) {
        vector_push(&binary->frames,
                    earlier_names_copy(&symbolizer->earlier, frame, profile, binary->module));
        frame = earlier_names_find(&symbolizer->earlier, profile, binary->module, address, depth);
    }
}

static bool add_known_frame(struct symbolizer *symbolizer, struct binary *binary,
                            uint64_t address) {
    const struct known_symbol *symbol = known_symbol_at(&binary->symbols, address, 0);
    if (!symbol)
        return false;
    SCOPED_TEXT name = {0}, signature = {0};
    demangle(symbol->name, &name, &signature);
    struct arena *arena = &symbolizer->ingest->arena;
    struct symbol_frame frame = {arena_copy(arena, text_string(&name), name.length),
                                 arena_copy(arena, text_string(&signature), signature.length), "",
                                 ""};
    add_frame(symbolizer, binary, address, &frame, 0);
    return true;
}

static bool knows_more(const struct profile *earlier, const struct frame *then,
                       const struct symbol_frame *now) {
    bool had_name = !(earlier->functions.items[then->function].flags & FUNCTION_UNNAMED);
    return had_name && !now->line && (now->is_unnamed || then->line);
}

// Returns whether the address has a name.
static bool add_frames(struct symbolizer *symbolizer, const struct job *job, size_t index) {
    struct profile *profile = symbolizer->ingest->profile;
    uint64_t address = job->binary->addresses.items[index];
    const uint32_t *first = &job->result.first_frame.items[index];
    const struct symbol_frame *found = &job->result.frames.items[first[0]];
    const struct frame *earlier =
        earlier_names_find(&symbolizer->earlier, profile, job->binary->module, address, 0);
    if (earlier && knows_more(symbolizer->earlier.profile, earlier, found)) {
        add_earlier_frames(symbolizer, job->binary, earlier);
        return true;
    }
    if (found->is_unnamed && add_known_frame(symbolizer, job->binary, address))
        return true;
    // Even for stripped code, the file was needed to tell where a function begins.
    if (earlier && job->result.status != BINARY_FOUND) {
        add_earlier_frames(symbolizer, job->binary, earlier);
        return false;
    }
    for (size_t depth = 0; depth < first[1] - first[0]; depth++)
        add_frame(symbolizer, job->binary, address, &found[depth], depth);
    if (found->twins) {
        frame_id real = job->binary->frames.items[*vector_last(&job->binary->first_frame)];
        id_map_set(&symbolizer->ingest->twins_of_function, profile->frames.items[real].function,
                   profile_intern(profile, found->twins));
    }
    return !found->is_unnamed;
}

static void note_lost_names(struct profile *profile, const struct job *const *jobs, size_t count) {
    static const struct {
        enum note_kind kind;
        const char *what, *remedy;
    } wordings[] = {
        [BINARY_MISSING] = {NOTE_MODULE_MISSING, "is gone",
                            "read the result where it was recorded"},
        [BINARY_CHANGED] = {NOTE_MODULE_CHANGED, "has been rebuilt since the run",
                            "put that build back, or record again"},
        [BINARY_UNREADABLE] = {NOTE_MODULE_UNREADABLE, "cannot be read", "check its permissions"},
    };
    __auto_type wording = &wordings[jobs[0]->result.status];
    SCOPED_FREE char *others =
        count > 1 ? string_format(" (nor do %zu more files')", count - 1) : NULL;
    profile_add_note(profile, wording->kind, "%s %s, so its functions have no names%s: %s",
                     jobs[0]->binary->identity.path, wording->what, others ? others : "",
                     wording->remedy);
}

// Returns whether names are missing because the file is.
static bool add_binary(struct symbolizer *symbolizer, const struct job *job) {
    struct profile *profile = symbolizer->ingest->profile;
    struct binary *binary = job->binary;
    bool has_all_names = true;
    vector_for_each (symbol, &job->result.frames)
        cython_names_learn(&symbolizer->cython, binary->module, symbol->name);
    for (size_t i = 0; i < binary->addresses.count; i++) {
        id_map_set(&binary->index_of_address, binary->addresses.items[i], i);
        vector_push(&binary->first_frame, binary->frames.count);
        has_all_names &= !job->result.is_on_stack.items[i] || add_frames(symbolizer, job, i);
    }
    vector_push(&binary->first_frame, binary->frames.count);
    for (size_t i = 0; (binary->flags & MODULE_IS_PYTHON) && i < binary->frames.count; i++) {
        function_id function = profile->frames.items[binary->frames.items[i]].function;
        binary->names_its_collector |= (function_roles(profile, function) & ROLE_COLLECTOR) != 0;
    }
    ingest_keep_hot_code(symbolizer->ingest, binary, &job->result);
    return !has_all_names && job->result.status != BINARY_FOUND;
}

static void resolve_all(struct symbolizer *symbolizer) {
    struct ingest *ingest = symbolizer->ingest;
    vector_for_each (binary, &ingest->binaries)
        if (binary->addresses.count && !(binary->flags & MODULE_IS_AGENT))
            vector_push(&symbolizer->jobs, (struct job){binary});
    vector_sort(&symbolizer->jobs, compare_jobs);
    progress_step("finding function names", 0, symbolizer->jobs.count);
    ingest_measure_heat(ingest);
    ingest_list_calls(ingest);
    parallel_for(symbolizer->jobs.count, name_imports, symbolizer);
    ingest_pass_on_imports(ingest);
    parallel_for(symbolizer->jobs.count, symbolizer->pace ? resolve_ahead : resolve, symbolizer);
}

static void release_jobs(struct symbolizer *symbolizer) {
    vector_for_each (job, &symbolizer->jobs) {
        symbol_result_deinit(&job->result);
        arena_deinit(&job->imports);
    }
    vector_deinit(&symbolizer->jobs);
}

void ingest_open_binaries(struct ingest *ingest, const struct ingest_pace *pace) {
    struct symbolizer symbolizer = {.ingest = ingest, .pace = pace};
    resolve_all(&symbolizer);
    for (function_id id = 1; id < ingest->profile->functions.count; id++)
        function_roles(ingest->profile, id);
    release_jobs(&symbolizer);
}

// On another core, since the process's exit would wait for it.
static void close_files(void *cache) {
    binary_cache_close_files(cache);
}

void ingest_symbolize(struct ingest *ingest) {
    const char *folder = stream_property(&ingest->run, PROPERTY_WORKING_FOLDER);
    struct symbolizer symbolizer = {.ingest = ingest,
                                    .cython = {ingest->profile, folder},
                                    .numba = {ingest->profile, folder,
                                              stream_property(&ingest->run, PROPERTY_COMMAND),
                                              &ingest->cells}};
    resolve_all(&symbolizer);
    if (ingest->options->binaries)
        side_job_start(&ingest->closing, close_files, ingest->options->binaries);

    earlier_names_index(&symbolizer.earlier, ingest->earlier);
    SCOPED_VECTOR(const struct job *) unnamed = {0};
    vector_for_each (job, &symbolizer.jobs)
        if (add_binary(&symbolizer, job))
            vector_push(&unnamed, job);
    if (unnamed.count)
        note_lost_names(ingest->profile, unnamed.items, unnamed.count);
    release_jobs(&symbolizer);
    id_map_deinit(&symbolizer.string_of_address);
    earlier_names_deinit(&symbolizer.earlier);
    cython_names_deinit(&symbolizer.cython);
    numba_names_deinit(&symbolizer.numba);
}
