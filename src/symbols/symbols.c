#include "symbols/symbols.h"

#include "base/demangle.h"
#include "symbols/open_binary.h"

#include <inttypes.h>

static const char *keep(struct open_binary *binary, const char *string) {
    return string_pool_keep(&binary->strings, string);
}

static void name_by_symbol(struct open_binary *binary, const char *symbol, bool is_stub,
                           struct symbol_frame *frame) {
    uint64_t key = (uintptr_t)symbol << 1 | is_stub;
    uint32_t index = binary->names.count;
    if (!id_map_get(&binary->name_of_symbol, key, &index)) {
        SCOPED_TEXT name = {0}, signature = {0};
        demangle(symbol, &name, &signature);
        text_append(&name, is_stub ? "@plt" : "");
        text_append(&signature, is_stub ? "@plt" : "");
        id_map_set(&binary->name_of_symbol, key, index);
        vector_push(&binary->names, (struct readable_name){keep(binary, text_string(&name)),
                                                           keep(binary, text_string(&signature))});
    }
    frame->name = binary->names.items[index].name;
    frame->signature = binary->names.items[index].signature;
}

// Gives a real function the name that the symbol tables have for it, if DWARF gave it no better.
static void name_without_dwarf(struct open_binary *binary, uint64_t address,
                               struct symbol_frame *frame) {
    const char *symbol = plt_target_at(&binary->plt, address);
    if (symbol && *symbol) {
        name_by_symbol(binary, symbol, true, frame);
    } else if ((symbol = symbol_table_name_at(&binary->symbols, address)) && *symbol) {
        name_by_symbol(binary, symbol, false, frame);
    } else if (!*frame->name) {
        SCOPED_FREE char *name =
            string_format("%s+0x%" PRIx64, path_base_name(binary->identity.path),
                          symbol_table_unnamed_start(&binary->symbols, address));
        frame->name = frame->signature = keep(binary, name);
        frame->is_unnamed = true;
    }
}

// What the symbol table knows of a real function beyond its name.
static void tell_apart(struct open_binary *binary, uint64_t address, struct symbol_frame *frame) {
    const struct code_range *symbol = code_ranges_find(&binary->symbols.symbols, address);
    if (!symbol)
        return;
    frame->is_split_part = strstr(symbol->name, ".part.");
    if (!*frame->definition_file && symbol_table_has_namesake(&binary->symbols, symbol))
        frame->definition_file =
            string_equals(path_base_name(frame->file), path_base_name(symbol->unit))
                ? frame->file
                : keep(binary, symbol->unit);
    if (!symbol->twin)
        return;
    struct symbol_frame first, second;
    name_by_symbol(binary, symbol->name, false, &first);
    name_by_symbol(binary, symbol->twin, false, &second);
    SCOPED_FREE char *both = string_format("%s and %s", first.name, second.name);
    frame->twins = first.name != second.name ? keep(binary, both) : NULL;
}

static void add_frames(struct open_binary *binary, uint64_t address, struct symbol_result *result) {
    struct dwarf_place place = {0};
    if (binary->dwarf.module)
        place = dwarf_frames_find(&binary->dwarf, address);
    size_t depth = 0;
    for (uint32_t id = place.scope; id; id = binary->dwarf.scopes.items[id].parent)
        depth++;
    vector_resize(&result->frames, result->frames.count + MAX(depth, 1));

    struct dwarf_scope scope = {
        .function = {.frame = {.name = "", .definition_file = ""}, .is_name_partial = true}};
    for (struct symbol_frame *frame = vector_last(&result->frames);; frame--) {
        if (place.scope)
            scope = binary->dwarf.scopes.items[place.scope];
        *frame = scope.function.frame;
        frame->file = place.file ?: "";
        frame->line = *frame->file ? place.line : 0;
        if (!scope.parent) {
            if (scope.function.is_name_partial)
                name_without_dwarf(binary, address, frame);
            tell_apart(binary, address, frame);
            return;
        }
        place = (struct dwarf_place){scope.parent, scope.call_line, scope.call_file};
    }
}

static void add_frames_once(struct open_binary *binary, uint64_t address,
                            struct symbol_result *result) {
    uint32_t index;
    if (id_map_get(&binary->first_frame_of_address, address, &index)) {
        for (; binary->frames.items[index].name; index++)
            vector_push(&result->frames, binary->frames.items[index]);
        return;
    }
    size_t first = result->frames.count;
    add_frames(binary, address, result);
    id_map_set(&binary->first_frame_of_address, address, binary->frames.count);
    for (size_t i = first; i < result->frames.count; i++)
        vector_push(&binary->frames, result->frames.items[i]);
    vector_push(&binary->frames, (struct symbol_frame){0});
}

struct listed_address {
    uint64_t address;
    bool is_on_stack;
};

static int compare_addresses(const void *left, const void *right) {
    const struct listed_address *a = left, *b = right;
    return COMPARE(a->address, b->address) ?: COMPARE(b->is_on_stack, a->is_on_stack);
}

static void list_addresses(const struct symbol_request *request, struct symbol_result *result) {
    SCOPED_VECTOR(struct listed_address) all = {0};
    for (size_t i = 0; i < request->address_count; i++)
        vector_push(&all, (struct listed_address){request->addresses[i], true});
    for (size_t i = 0; i < request->call_count; i++)
        for (size_t step = 0; step < request->calls[i].passed_count; step++)
            vector_push(&all, (struct listed_address){request->calls[i].passed[step], true});
    vector_for_each (instruction, &result->instructions)
        vector_push(&all, (struct listed_address){instruction->address});
    vector_sort(&all, compare_addresses);
    vector_for_each (listed, &all) {
        if (listed != all.items && listed->address == listed[-1].address)
            continue;
        vector_push(&result->addresses, listed->address);
        vector_push(&result->is_on_stack, listed->is_on_stack);
    }
}

void symbols_name_imports(const struct symbol_request *request, struct arena *names) {
    if (!request->call_count)
        return;
    struct open_binary *binary = binary_take(request);
    if (binary->status == BINARY_FOUND)
        tail_calls_name_imports(&binary->plt, request->calls, request->call_count, names);
    binary_give_back(request, binary, NULL);
}

static void follow_code(struct open_binary *binary, const struct symbol_request *request,
                        struct symbol_result *result) {
    binary_read_symbols(binary, request);
    binary_read_dwarf(binary, request);
    tail_calls_find(&binary->tail_calls, request->calls, request->call_count);
    hot_code_collect(&binary->hot_code, request,
                     binary->binary.elf && elf_file_has_dwarf(&binary->binary), result);
}

static void add_frames_if_new(struct open_binary *binary, uint64_t address,
                              struct symbol_result *result) {
    uint32_t ignored;
    if (!id_map_get(&binary->first_frame_of_address, address, &ignored))
        add_frames_once(binary, address, result);
}

void symbols_work_ahead(const struct symbol_request *request, struct symbol_result *result) {
    struct open_binary *binary = binary_take(request);
    *result = (struct symbol_result){.status = binary->status};
    if (request->address_count != binary->prepared_address_count)
        follow_code(binary, request, result);
    if (request->address_count != binary->prepared_address_count && binary->has_read_dwarf) {
        for (size_t i = 0; i < request->address_count; i++)
            add_frames_if_new(binary, request->addresses[i], result);
        vector_for_each (instruction, &result->instructions)
            add_frames_if_new(binary, instruction->address, result);
    }
    binary->prepared_address_count = request->address_count;
    binary_give_back(request, binary, &result->strings);
}

void symbols_resolve(const struct symbol_request *request, struct symbol_result *result) {
    struct open_binary *binary = binary_take(request);
    *result = (struct symbol_result){.status = binary->status};
    if (request->address_count) {
        follow_code(binary, request, result);
        list_addresses(request, result);
    }
    vector_push(&result->first_frame, 0);
    vector_for_each (address, &result->addresses) {
        (request->cache && binary->has_read_dwarf ? add_frames_once : add_frames)(binary, *address,
                                                                                  result);
        vector_push(&result->first_frame, result->frames.count);
    }
    binary_give_back(request, binary, &result->strings);
}

void symbol_result_deinit(struct symbol_result *result) {
    vector_deinit(&result->addresses);
    vector_deinit(&result->is_on_stack);
    vector_deinit(&result->functions);
    vector_deinit(&result->instructions);
    vector_deinit(&result->frames);
    vector_deinit(&result->first_frame);
    arena_deinit(&result->strings);
}
