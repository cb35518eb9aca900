#include "symbols/hot_code.h"

#include "base/demangle.h"
#include "symbols/machine_code.h"

#define LEAST_SELF_FRACTION 0.003
#define LEAST_TOTAL_FRACTION 0.03
enum { LARGEST_FUNCTION_BYTES = 256 * 1024, MOST_BYTES = 512 * 1024 };

struct function_heat {
    uint64_t start, end;
    double self, total;
};

struct decoded_function {
    const char *digits; // NULL if the file does not have them all
    VECTOR(struct hot_instruction) instructions;
};

void decoded_code_deinit(struct decoded_code *code) {
    vector_for_each (function, &code->functions)
        vector_deinit(&function->instructions);
    vector_deinit(&code->functions);
    id_map_deinit(&code->index_of_start);
}

static int compare_hottest_first(const void *left, const void *right) {
    const struct function_heat *a = left, *b = right;
    return COMPARE(b->self, a->self) ?: COMPARE(a->start, b->start);
}

// Both 0 if nothing says.
static struct function_heat function_around(struct symbol_table *symbols, uint64_t address) {
    const struct code_range *symbol = code_ranges_find(&symbols->symbols, address);
    if (symbol)
        return (struct function_heat){symbol->start, symbol->end};
    uint64_t start = symbol_table_unnamed_start(symbols, address);
    return (struct function_heat){start, symbol_table_unwind_end(symbols, start)};
}

static const char *name_of_callee(struct plt *plt, const struct instruction *call,
                                  struct string_pool *strings) {
    struct branch_target target =
        machine_code_call_before(plt->symbols->binary, call->address + call->size_bytes);
    const char *symbol = target.slot ? plt_slot_target(plt, target.slot) : !call->target ? NULL
                         : plt_target_at(plt, call->target) ?: symbol_table_name_at(plt->symbols, call->target);
    SCOPED_TEXT name = {0}, signature = {0};
    if (symbol)
        demangle(symbol, &name, &signature);
    return string_pool_keep(strings, text_string(&name));
}

static struct decoded_function decode(const struct decoded_code *hot,
                                      struct function_heat function) {
    struct decoded_function decoded = {0};
    struct cursor code = machine_code_at(hot->plt->symbols->binary, function.start);
    size_t size = function.end - function.start;
    if (cursor_left(&code) < size)
        return decoded;
    const struct instruction_set *set = machine_code_set(hot->plt->symbols->binary);
    SCOPED_FREE char *digits = hexadecimal_of(code.at, size);
    decoded.digits = string_pool_keep(hot->strings, digits);
    struct instruction instruction;
    for (size_t at = 0;
         at < size && set->decode(code.at + at, size - at, function.start + at, 0, &instruction);
         at += instruction.size_bytes)
        vector_push(
            &decoded.instructions,
            (struct hot_instruction){instruction.address,
                                     instruction.flow == FLOW_CALL
                                         ? name_of_callee(hot->plt, &instruction, hot->strings)
                                         : ""});
    return decoded;
}

static void add_function(struct decoded_code *code, struct function_heat function,
                         struct symbol_result *result) {
    uint32_t index = code->functions.count;
    if (!id_map_get(&code->index_of_start, function.start, &index)) {
        id_map_set(&code->index_of_start, function.start, index);
        vector_push(&code->functions, decode(code, function));
    }
    const struct decoded_function *decoded = &code->functions.items[index];
    if (decoded->digits)
        vector_push(&result->functions,
                    (struct hot_function){function.start, decoded->digits,
                                          elf_file_machine(code->plt->symbols->binary)});
    vector_for_each (instruction, &decoded->instructions)
        vector_push(&result->instructions, *instruction);
}

void hot_code_collect(struct decoded_code *code, const struct symbol_request *request,
                      bool has_own_dwarf, struct symbol_result *result) {
    SCOPED(id_map_deinit) struct id_map index_of_start = {0};
    SCOPED_VECTOR(struct function_heat) functions = {0};
    for (const struct address_heat *heat = request->heat;
         heat < request->heat + request->heat_count; heat++) {
        struct function_heat function = function_around(code->plt->symbols, heat->address);
        uint32_t index = functions.count;
        if (!id_map_get(&index_of_start, function.start, &index)) {
            id_map_set(&index_of_start, function.start, index);
            vector_push(&functions, function);
        }
        functions.items[index].self += heat->self;
        functions.items[index].total += heat->total;
    }
    vector_sort(&functions, compare_hottest_first);
    size_t kept_bytes = 0;
    vector_for_each (function, &functions) {
        size_t size = function->end - function->start;
        if ((function->self >= LEAST_SELF_FRACTION ||
             (has_own_dwarf && function->total >= LEAST_TOTAL_FRACTION)) &&
            size && size <= LARGEST_FUNCTION_BYTES && kept_bytes + size <= MOST_BYTES) {
            add_function(code, *function, result);
            kept_bytes += size;
        }
    }
}
