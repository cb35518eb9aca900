#include "ingest/names/addresses.h"

#include "profile/model/facts.h"
#include "profile/model/notes.h"
#include "profile/model/samples.h"
#include "symbols/machine_code.h"
#include "symbols/symbols.h"

#include <errno.h>
#include <math.h>

// What one frame of the old profile has become.
struct frame_run {
    uint32_t first, count;
};

struct wanted_address {
    module_id module;
    uint64_t address;
    frame_id frame;
};

struct address_symbolizer {
    const struct ingest_options *options;
    struct profile *from, *to;
    bool counts_from_image;
    module_id given_module; // the one that options->binary stands for
    bool *is_caller;        // by frame
    struct frame_run *runs; // by frame
    VECTOR(frame_id) frames;
    node_id *nodes;
    struct text missing; // the names of binaries
};

static void symbolizer_deinit(struct address_symbolizer *symbolizer) {
    profile_destroy(symbolizer->to);
    free(symbolizer->is_caller);
    free(symbolizer->runs);
    vector_deinit(&symbolizer->frames);
    free(symbolizer->nodes);
    text_deinit(&symbolizer->missing);
}

static string_id copy_string(struct address_symbolizer *symbolizer, string_id id) {
    return profile_intern(symbolizer->to, profile_string(symbolizer->from, id));
}

static const char *module_path(const struct address_symbolizer *symbolizer, module_id id) {
    if (symbolizer->options->binary && id == symbolizer->given_module)
        return symbolizer->options->binary;
    return profile_string(symbolizer->from, symbolizer->from->modules.items[id].path);
}

static module_id copy_module(struct address_symbolizer *symbolizer, module_id id) {
    struct module module = {profile_intern(symbolizer->to, module_path(symbolizer, id)),
                            copy_string(symbolizer, symbolizer->from->modules.items[id].build_id)};
    return module.path ? profile_intern_module(symbolizer->to, module) : 0;
}

// The module of the same name; else the program, which is mapped before its libraries.
static module_id find_given_module(const struct profile *profile, const char *binary) {
    module_id program = 0;
    for (module_id id = profile->modules.count; --id;) {
        const char *name = path_base_name(profile_string(profile, profile->modules.items[id].path));
        if (string_equals(name, path_base_name(binary)))
            return id;
        if (name[0] != '[' && !strstr(name, ".so"))
            program = id;
    }
    return program;
}

// To the binary's own addresses. False if one of them is not in its code.
static bool translate(const struct address_symbolizer *symbolizer, const struct elf_file *binary,
                      module_id module, uint64_t *address) {
    uint64_t image_start = UINT64_MAX;
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(binary->elf, i, &segment); i++) {
        if (segment.p_type != PT_LOAD)
            continue;
        image_start = MIN(image_start, segment.p_vaddr - segment.p_offset);
        uint64_t own = !module ? *address
                       : symbolizer->counts_from_image
                           ? *address + image_start
                           : *address - segment.p_offset + segment.p_vaddr;
        if (segment.p_flags & PF_X && own - segment.p_vaddr < segment.p_memsz) {
            *address = own;
            return true;
        }
    }
    return false;
}

// Without a build id, the proof that this binary ran is that its callers stand at calls. Returns
// how many addresses are in its code, which it moves to the front.
static size_t check_addresses(const struct address_symbolizer *symbolizer,
                              const struct elf_file *binary, struct wanted_address *wanted,
                              size_t count) {
    size_t kept = 0, tested = 0, wrong = 0;
    for (size_t i = 0; i < count; i++) {
        struct wanted_address one = wanted[i];
        bool is_inside = translate(symbolizer, binary, one.module, &one.address);
        if (is_inside)
            wanted[kept++] = one;
        if (is_inside ? !symbolizer->is_caller[one.frame] : !one.module)
            continue;
        tested++;
        wrong += !is_inside || !(machine_code_may_follow_call(binary, one.address + 1) ||
                                 machine_code_may_follow_call(binary, one.address));
    }
    return 3 * wrong > tested ? 0 : kept;
}

static void add_named_frames(struct address_symbolizer *symbolizer,
                             const struct wanted_address *wanted, module_id module,
                             const struct symbol_frame *symbols, size_t count) {
    struct profile *to = symbolizer->to;
    symbolizer->runs[wanted->frame] = (struct frame_run){symbolizer->frames.count, count};
    for (size_t depth = 0; depth < count; depth++) {
        const struct symbol_frame *symbol = &symbols[depth];
        struct function function = {profile_intern(to, symbol->name),
                                    profile_intern(to, symbol->signature),
                                    module,
                                    profile_intern(to, symbol->definition_file),
                                    symbol->definition_line,
                                    LANGUAGE_NATIVE,
                                    (symbol->is_unnamed ? FUNCTION_UNNAMED : 0) |
                                        (symbol->is_unoptimized ? FUNCTION_UNOPTIMIZED : 0)};
        struct frame frame = {wanted->address, profile_intern_function(to, function),
                              profile_intern(to, symbol->file), symbol->line, depth};
        vector_push(&symbolizer->frames, profile_intern_frame(to, frame));
    }
}

static int compare_wanted(const void *left, const void *right) {
    const struct wanted_address *a = left, *b = right;
    return COMPARE(a->module, b->module) ?: COMPARE(a->address, b->address);
}

static bool resolve(struct address_symbolizer *symbolizer, struct wanted_address *wanted,
                    size_t count) {
    module_id id = wanted->module;
    qsort(wanted, count, sizeof *wanted, compare_wanted);
    SCOPED_VECTOR(uint64_t) addresses = {0};
    for (size_t i = 0; i < count; i++)
        if (!i || wanted[i].address != wanted[i - 1].address)
            vector_push(&addresses, wanted[i].address);
    struct symbol_request request = {
        .binary = {module_path(symbolizer, id),
                   profile_string(symbolizer->from, symbolizer->from->modules.items[id].build_id)},
        .held_fd = -1,
        .debug_folders = symbolizer->options->debug_folders,
        .debug_folder_count = symbolizer->options->debug_folder_count,
        .addresses = addresses.items,
        .address_count = addresses.count};
    SCOPED(symbol_result_deinit) struct symbol_result result = {0};
    symbols_resolve(&request, &result);
    for (size_t i = 0, place = 0; i < count && result.status == BINARY_FOUND; i++) {
        place += i && wanted[i].address != wanted[i - 1].address;
        const uint32_t *first = &result.first_frame.items[place];
        add_named_frames(symbolizer, &wanted[i], copy_module(symbolizer, id),
                         result.frames.items + first[0], first[1] - first[0]);
    }
    return result.status == BINARY_FOUND;
}

static struct error *name_module(struct address_symbolizer *symbolizer,
                                 struct wanted_address *wanted, size_t count) {
    enum { LONGEST_LIST_BYTES = 100 };
    const char *path = module_path(symbolizer, wanted->module);
    SCOPED(elf_file_deinit) struct elf_file binary = {0};
    int fd = open_regular_file(path);
    if (fd >= 0 && elf_file_from_fd(&binary, fd)) {
        count = check_addresses(symbolizer, &binary, wanted, count);
        if (!count || !resolve(symbolizer, wanted, count))
            profile_add_note(
                symbolizer->to, NOTE_MODULE_CHANGED,
                "%s is not the build that was profiled, so its addresses have no names: "
                "give that build with --binary",
                path);
    } else if (path == symbolizer->options->binary) {
        return error_create(
            "cannot read %s as a program (%s): give --binary the one that was profiled", path,
            fd < 0 ? strerror(errno) : "it is not ELF");
    } else if (*path && *path != '[' && symbolizer->missing.length < LONGEST_LIST_BYTES) {
        text_printf(&symbolizer->missing, "%s%s", symbolizer->missing.length ? ", " : "", path);
    }
    return NULL;
}

static struct error *name_modules(struct address_symbolizer *symbolizer) {
    const struct profile *from = symbolizer->from;
    SCOPED_VECTOR(struct wanted_address) wanted = {0};
    for (frame_id id = 1; id < from->frames.count; id++) {
        const struct frame *frame = &from->frames.items[id];
        const struct function *function = &from->functions.items[frame->function];
        if (function->flags & FUNCTION_UNNAMED)
            vector_push(&wanted, (struct wanted_address){function->module, frame->address, id});
    }
    vector_sort(&wanted, compare_wanted);
    for (size_t first = 0, end = 0; first < wanted.count; first = end) {
        while (end < wanted.count && wanted.items[end].module == wanted.items[first].module)
            end++;
        TRY(name_module(symbolizer, wanted.items + first, end - first));
    }
    if (symbolizer->missing.length)
        profile_add_note(symbolizer->to, NOTE_MODULE_MISSING,
                         "the file holds only addresses, and %s cannot be found to name them: run "
                         "auger where it was recorded, or give the program with --binary",
                         symbolizer->missing.bytes);
    return NULL;
}

static void keep_frame(struct address_symbolizer *symbolizer, frame_id id) {
    struct frame frame = symbolizer->from->frames.items[id];
    struct function function = symbolizer->from->functions.items[frame.function];
    if (function.flags & FUNCTION_UNNAMED)
        frame.address = 0; // it is not one of the binary's own, as the model asks
    function.name = copy_string(symbolizer, function.name);
    function.signature = copy_string(symbolizer, function.signature);
    function.file = copy_string(symbolizer, function.file);
    function.module = function.module ? copy_module(symbolizer, function.module) : 0;
    frame.function = profile_intern_function(symbolizer->to, function);
    frame.file = copy_string(symbolizer, frame.file);
    profile_copy_frame_details(symbolizer->to, symbolizer->from, &frame);
    symbolizer->runs[id] = (struct frame_run){symbolizer->frames.count, 1};
    vector_push(&symbolizer->frames, profile_intern_frame(symbolizer->to, frame));
}

static void copy_tree(struct address_symbolizer *symbolizer) {
    for (node_id id = 1; id < symbolizer->from->nodes.count; id++) {
        struct node node = symbolizer->from->nodes.items[id];
        if (!symbolizer->runs[node.frame].count)
            keep_frame(symbolizer, node.frame);
        struct frame_run run = symbolizer->runs[node.frame];
        symbolizer->nodes[id] = symbolizer->nodes[node.parent];
        for (uint32_t i = 0; i < run.count; i++)
            symbolizer->nodes[id] = profile_intern_node(symbolizer->to, symbolizer->nodes[id],
                                                        symbolizer->frames.items[run.first + i]);
    }
}

// All that the readers of such files fill in, but for the tree and its weights.
static void copy_labels(struct address_symbolizer *symbolizer) {
    struct profile *from = symbolizer->from, *to = symbolizer->to;
    to->default_metric = from->default_metric;
    to->start_realtime_ns = from->start_realtime_ns;
    vector_for_each (metric, &from->metrics)
        profile_add_metric(to, (struct metric){copy_string(symbolizer, metric->name),
                                               copy_string(symbolizer, metric->unit_name),
                                               metric->sample_counts_known, metric->parts});
    vector_for_each (process, &from->processes)
        profile_add_process(to, (struct process){.pid = process->pid,
                                                 .rank = process->rank,
                                                 .name = copy_string(symbolizer, process->name)});
    vector_for_each (track, &from->tracks)
        profile_add_track(
            to, (struct track){track->process, track->tid, copy_string(symbolizer, track->name)});
    vector_for_each (note, &from->notes)
        profile_copy_note(to, profile_string(from, note->kind),
                          profile_string(from, note->message));
    vector_for_each (fact, &from->facts) {
        const char *key = profile_string(from, fact->key);
        if (!isnan(fact->number))
            profile_set_fact_number(to, key, fact->number);
        else if (!string_equals(key, FACT_ADDRESS_KIND))
            profile_set_fact_text(to, key, profile_string(from, fact->text));
    }
}

static void copy_sum(const struct track_sum *sum, void *context) {
    struct address_symbolizer *symbolizer = context;
    struct track_sum copy = *sum;
    copy.node = symbolizer->nodes[sum->node];
    profile_add_sum(symbolizer->to, &copy);
}

static void copy_sample(const struct sample *sample, void *context) {
    struct address_symbolizer *symbolizer = context;
    struct sample copy = *sample;
    copy.node = symbolizer->nodes[sample->node];
    profile_add_sample(symbolizer->to, &copy);
}

struct error *addresses_name(const struct ingest_options *options, struct profile **profile) {
    struct profile *from = *profile;
    enum address_kind kind = profile_address_kind(from);
    if (kind == ADDRESS_NAMED)
        return NULL;
    SCOPED(symbolizer_deinit)
    struct address_symbolizer symbolizer = {
        .options = options,
        .from = from,
        .to = profile_create(),
        .counts_from_image = kind == ADDRESS_IN_IMAGE,
        .given_module = options->binary ? find_given_module(from, options->binary) : 0,
        .is_caller = NEW_ARRAY(bool, from->frames.count),
        .runs = NEW_ARRAY(struct frame_run, from->frames.count),
        .nodes = NEW_ARRAY(node_id, from->nodes.count)};
    vector_for_each (node, &from->nodes)
        symbolizer.is_caller[from->nodes.items[node->parent].frame] = true;
    copy_labels(&symbolizer);
    profile_set_fact_number(symbolizer.to, FACT_WAS_SYMBOLIZED, 1);
    TRY(name_modules(&symbolizer));
    copy_tree(&symbolizer);
    for (track_id track = 0; track < from->tracks.count; track++)
        TRY(profile_has_times(from) ? profile_visit_samples(from, track, copy_sample, &symbolizer)
                                    : profile_visit_track_sums(from, track, copy_sum, &symbolizer));
    profile_finish(symbolizer.to);
    profile_destroy(from);
    *profile = TAKE(symbolizer.to);
    return NULL;
}
