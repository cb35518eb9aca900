#include "symbols/tail_calls.h"

enum { LARGEST_SEARCHED_BYTES = 256 * 1024, MOST_SEARCH_STEPS = 200 };
#define AMBIGUOUS UINT64_MAX

struct tail_jump {
    uint64_t address;                // of its last byte, as for a call
    const struct code_range *target; // NULL if it leads out of the module
};

void tail_search_deinit(struct tail_search *search) {
    string_pool_deinit(&search->imports);
    vector_deinit(&search->exports);
    id_map_deinit(&search->jumps_of_function);
    vector_for_each (list, &search->jumps)
        vector_deinit(list);
    vector_deinit(&search->jumps);
}

static const char *import_of(struct plt *plt, struct branch_target target) {
    return target.slot ? plt_slot_target(plt, target.slot) : plt_target_at(plt, target.address);
}

// For a function of this module that the call entered, and that then left for another module.
static const char *sole_import_jumped_to(struct plt *plt, uint64_t start) {
    enum { LARGEST_BYTES = 4096 };
    const char *found = NULL;
    const struct instruction_set *set = machine_code_set(plt->symbols->binary);
    struct cursor code = machine_code_at(plt->symbols->binary, start);
    size_t size =
        start ? MIN(MIN(symbol_table_unwind_end(plt->symbols, start) - start, LARGEST_BYTES),
                    cursor_left(&code))
              : 0;
    for (size_t at = 0; at < size; at++) {
        struct branch_target target =
            set->jump_target(cursor_over(code.at + at, size - at), start + at);
        const char *import = target.end ? plt_import_of(plt, target) : NULL;
        if (import && found && import != found)
            return NULL;
        found = import ?: found;
    }
    return found;
}

void tail_calls_name_imports(struct plt *plt, struct native_call *calls, size_t count,
                             struct arena *names) {
    for (struct native_call *call = calls; call < calls + count; call++) {
        if (call->callee)
            continue;
        struct branch_target target =
            machine_code_call_before(plt->symbols->binary, call->caller + 1);
        const char *name = plt_import_of(plt, target) ?: sole_import_jumped_to(plt, target.address);
        call->import = name ? arena_copy(names, name, strlen(name)) : NULL;
    }
}

// An ifunc's address is its resolver's, and of several versions any may have been meant.
static void read_exports(struct tail_search *search) {
    const struct elf_file *binary = search->plt->symbols->binary;
    struct elf_section section;
    vector_resize(&search->exports, 1);
    if (!elf_file_find_section(binary, ".dynsym", &section))
        return;
    Elf_Data *data = elf_getdata(section.handle, NULL);
    GElf_Sym symbol;
    for (int i = 1; data && gelf_getsym(data, i, &symbol); i++) {
        if (symbol.st_shndx == SHN_UNDEF)
            continue;
        string_id id = string_pool_intern(
            &search->imports, elf_strptr(binary->elf, section.header.sh_link, symbol.st_name));
        vector_resize(&search->exports, MAX(search->exports.count, id + 1));
        uint64_t *address = &search->exports.items[id];
        bool is_sure =
            GELF_ST_TYPE(symbol.st_info) == STT_FUNC && (!*address || *address == symbol.st_value);
        *address = is_sure ? symbol.st_value : AMBIGUOUS;
    }
}

static const struct code_range *function_from(const struct tail_search *search, uint64_t start) {
    const struct code_range *function = code_ranges_find(&search->plt->symbols->symbols, start);
    return function && function->start == start ? function : NULL;
}

static const struct code_range *exported_function(struct tail_search *search, const char *name) {
    if (!search->exports.count)
        read_exports(search);
    string_id id = string_pool_intern(&search->imports, name);
    return id && id < search->exports.count ? function_from(search, search->exports.items[id])
                                            : NULL;
}

// A compiler splits off f.cold and f.part.0, which are shown as f. Go's names are full of dots.
static bool is_same_function(const struct code_range *a, const struct code_range *b) {
    static const char *const suffixes[] = {".cold",      ".part.", ".isra.", ".constprop.",
                                           ".lto_priv.", ".llvm.", ".abi0"};
    size_t lengths[] = {strlen(a->name), strlen(b->name)};
    for (size_t i = 0; i < 2 * ARRAY_COUNT(suffixes); i++) {
        const char *name = i % 2 ? b->name : a->name, *suffix = strstr(name, suffixes[i / 2]);
        lengths[i % 2] = MIN(lengths[i % 2], suffix ? (size_t)(suffix - name) : SIZE_MAX);
    }
    return a == b || (lengths[0] == lengths[1] && !memcmp(a->name, b->name, lengths[0]));
}

// Bytes are tried at every offset. One that only looks like a jump will not hit a function's start.
static jump_list jumps_of(struct tail_search *search, const struct code_range *function) {
    uint32_t index;
    if (id_map_get(&search->jumps_of_function, function->start, &index))
        return search->jumps.items[index];
    jump_list jumps = {0};
    const struct instruction_set *set = machine_code_set(search->plt->symbols->binary);
    struct cursor code = machine_code_at(search->plt->symbols->binary, function->start);
    size_t size =
        MIN(MIN(function->end - function->start, LARGEST_SEARCHED_BYTES), cursor_left(&code));
    for (size_t at = 0; at < size; at++) {
        struct branch_target target =
            set->jump_target(cursor_over(code.at + at, size - at), function->start + at);
        if (!target.end || (target.address >= function->start && target.address < function->end))
            continue;
        struct tail_jump jump = {target.end - 1, function_from(search, target.address)};
        const char *import = jump.target ? NULL : import_of(search->plt, target);
        if (import)
            jump.target = exported_function(search, import);
        if (import || jump.target)
            vector_push(&jumps, jump);
    }
    id_map_set(&search->jumps_of_function, function->start, search->jumps.count);
    vector_push(&search->jumps, jumps);
    return jumps;
}

struct tail_path {
    const struct code_range *goal; // NULL for any function of another module
    const struct code_range *functions[MAX_TAIL_CALLS];
    uint64_t jumps[MAX_TAIL_CALLS];
    size_t steps_left;
    bool is_found;
};

// Where two ways differ, only what they share is known: the function, if not the line.
static void keep_common_part(const struct tail_path *path, size_t length,
                             struct native_call *call) {
    size_t same = 0;
    while (same < MIN(length, call->passed_count) && call->passed[same] == path->jumps[same])
        same++;
    call->passed_count = MIN(call->passed_count, same + (same < length));
    if (same < call->passed_count)
        call->passed[same] = path->functions[same]->start;
}

static void follow_jumps(struct tail_search *search, struct tail_path *path, size_t depth,
                         struct native_call *call) {
    jump_list jumps = jumps_of(search, path->functions[depth]);
    vector_for_each (jump, &jumps) {
        path->jumps[depth] = jump->address;
        bool arrives = jump->target && path->goal ? is_same_function(jump->target, path->goal)
                                                  : jump->target == path->goal;
        if (arrives && path->is_found) {
            keep_common_part(path, depth + 1, call);
        } else if (arrives) {
            path->is_found = true;
            call->passed_count = depth + 1;
            memcpy(call->passed, path->jumps, sizeof call->passed);
        } else if (jump->target && depth + 1 < MAX_TAIL_CALLS && path->steps_left &&
                   !is_same_function(jump->target, path->functions[depth])) {
            path->steps_left--;
            path->functions[depth + 1] = jump->target;
            follow_jumps(search, path, depth + 1, call);
        }
    }
}

static const struct code_range *function_called(struct tail_search *search,
                                                const struct native_call *call) {
    if (!call->caller)
        return exported_function(search, call->import);
    struct branch_target target =
        machine_code_call_before(search->plt->symbols->binary, call->caller + 1);
    const char *import = import_of(search->plt, target);
    if (!import)
        return function_from(search, target.address);
    // The callee may be the stub itself.
    return call->callee && !plt_target_at(search->plt, call->callee)
               ? exported_function(search, import)
               : NULL;
}

void tail_calls_find(struct tail_search *search, struct native_call *calls, size_t count) {
    const code_ranges *symbols = &search->plt->symbols->symbols;
    for (struct native_call *call = calls; call < calls + count; call++) {
        const struct code_range *called = function_called(search, call);
        const struct code_range *seen = code_ranges_find(symbols, call->callee);
        if (!called || (seen && is_same_function(called, seen)))
            continue;
        call->passed[call->passed_count++] = called->start;
        struct tail_path path = {seen, {called}, .steps_left = MOST_SEARCH_STEPS};
        if (seen || !call->callee)
            follow_jumps(search, &path, 0, call);
        if (!path.steps_left) { // another way may have been missed
            call->passed[0] = called->start;
            call->passed_count = 1;
        }
    }
}
