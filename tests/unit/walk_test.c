#include "unit.h"

#include "walk/native/expression.h"
#include "walk/python/lines.h"
#include "walk/python/merge.h"
#include "walk/walk.h"

enum {
    STACK_ADDRESS = 0x7000,
    STACK_WORDS = 64,
    CODE_ADDRESS = 0x400000,
    TABLES_ADDRESS = 0x400040
};

static const void *view_nothing(UNUSED struct memory *memory, UNUSED uint64_t address,
                                UNUSED size_t size) {
    return NULL;
}

static struct memory memory_over(const uint64_t *stack) {
    return (struct memory){.view = view_nothing,
                           .window_start = STACK_ADDRESS,
                           .window_end = STACK_ADDRESS + STACK_WORDS * sizeof *stack,
                           .window_bytes = (const uint8_t *)stack};
}

static struct registers registers_at(uint64_t pc, uint64_t sp) {
    struct registers registers = {0};
    register_set(&registers, REGISTER_PC, pc);
    register_set(&registers, REGISTER_SP, sp);
    return registers;
}

#ifdef __aarch64__
// A CIE, then an FDE for 32 bytes of code: a leaf until it signs lr at 0 and stores its record at
// 1, with fp for its base from 4, an early return at 11, and more code from 12.
static const uint8_t frame_tables[] =
    "\x14\0\0\0\0\0\0\0\x01zR\0\x01\x78\x1e\x01\x1b\x0c\x1f\0\0\0\0\0"
    "\x22\0\0\0\x1c\0\0\0\xa0\xff\xff\xff\x20\0\0\0\0"
    "\x41\x2d\x0e\x30\x9d\x06\x9e\x05\x43\x0d\x1d\x47\x0a\x0c\x1f\0\xdd\xde\x2d\x41\x0b";
#define RULE_AT_ENTRY .kind = RULE_FROM_SP
#define RULE_AT_EXIT RULE_AT_ENTRY
#define WHOLE_FRAME .saved_fp_words = 6, .saved_return_words = 5, .cfa_offset = 48
#else
// A CIE, then an FDE for 32 bytes of code: push %rbp at 0, mov %rsp,%rbp at 1, an early return with
// its pop at 10, and more code from 12.
static const uint8_t frame_tables[] =
    "\x14\0\0\0\0\0\0\0\x01zR\0\x01\x78\x10\x01\x1b\x0c\x07\x08\x90\x01\0\0"
    "\x1c\0\0\0\x1c\0\0\0\xa0\xff\xff\xff\x20\0\0\0\0"
    "\x41\x0e\x10\x86\x02\x43\x0d\x06\x47\x0a\x0c\x07\x08\x41\x0b";
#define RULE_AT_ENTRY .kind = RULE_FROM_SP, .saved_return_words = 1, .cfa_offset = 8
#define RULE_AT_EXIT RULE_AT_ENTRY, .saved_fp_words = 2
#define WHOLE_FRAME .saved_fp_words = 2, .saved_return_words = 1, .cfa_offset = 16
#endif
static const struct eh_frame_index_entry frame_index[] = {{CODE_ADDRESS - TABLES_ADDRESS, 24}};

static struct eh_frame tables_over(const uint8_t *bytes) {
    return (struct eh_frame){
        bytes, sizeof frame_tables, TABLES_ADDRESS, (const uint8_t *)frame_index,
        1,     TABLES_ADDRESS};
}

static uint32_t find_only_module(UNUSED struct address_space *space, uint64_t address) {
    return address - CODE_ADDRESS < 64;
}

static void each_instruction_gets_its_own_rule(UNUSED void **state) {
    static const struct {
        uint64_t place;
        union unwind_rule rule;
    } expected[] = {
        {0, {RULE_AT_ENTRY, .module = 1}},
        {1, {.kind = RULE_FROM_SP, WHOLE_FRAME, .module = 1}},
        {10, {.kind = RULE_FROM_FP, WHOLE_FRAME, .module = 1}},
        {11, {RULE_AT_EXIT, .module = 1}},
        {31, {.kind = RULE_FROM_FP, WHOLE_FRAME, .module = 1}},
        {32, {.kind = RULE_NONE, .module = 1}},
    };
    struct memory memory = {.view = view_nothing};
    struct code_module modules[2] = {[1].tables = tables_over(frame_tables)};
    struct address_space space = {&memory, modules, find_only_module};
    for (size_t i = 0; i < ARRAY_COUNT(expected); i++)
        assert_int_equal(rule_find(&space, CODE_ADDRESS + expected[i].place, false).word,
                         expected[i].rule.word);
    // A call that ends its function returns past the end.
    assert_int_equal(rule_find(&space, CODE_ADDRESS + 32, true).kind, RULE_FROM_FP);
}

static void damaged_tables_and_stacks_end_the_walk_within_bounds(UNUSED void **state) {
    uint64_t seed = 1, stack[STACK_WORDS];
    size_t deepest = 0;
    for (int round = 0; round < 20000; round++) {
        uint8_t bytes[sizeof frame_tables];
        memcpy(bytes, frame_tables, sizeof bytes);
        for (int i = 0; i < round % 4; i++)
            bytes[random_below(&seed, sizeof bytes)] = random_next(&seed);
        for (size_t i = 0; i < STACK_WORDS; i++)
            stack[i] = random_below(&seed, 2)
                           ? CODE_ADDRESS + random_below(&seed, 40)
                           : STACK_ADDRESS + 8 * random_below(&seed, STACK_WORDS);
        struct memory memory = memory_over(stack);
        struct code_module modules[2] = {[1].tables = tables_over(bytes)};
        struct address_space space = {&memory, modules, find_only_module};
        struct registers registers = registers_at(CODE_ADDRESS + round % 32, STACK_ADDRESS);
        register_set(&registers, REGISTER_FP, STACK_ADDRESS + 16);
        struct native_frame frames[8];
        struct native_stack walked = {frames, 0, ARRAY_COUNT(frames)};
        unwind_stack(&space, &registers, 0, &walked);
        assert_in_range(walked.count, 1, ARRAY_COUNT(frames));
        deepest = MAX(deepest, walked.count);
    }
    assert_true(deepest >= 4);
}

static enum step_result evaluate(const char *code, size_t size, uint64_t pc, uint64_t *value) {
    static const uint64_t stack[STACK_WORDS] = {11, 22};
    struct memory memory = memory_over(stack);
    struct registers registers = registers_at(pc, STACK_ADDRESS);
    register_set(&registers, 7, STACK_ADDRESS); // the expressions have x86-64's numbers
    register_set(&registers, 16, pc);
    return expression_evaluate(cursor_over(code, size), NULL, &memory, &registers, value);
}
#define EVALUATE(code, pc, value) evaluate(code, sizeof(code) - 1, pc, value)

static void expressions_are_evaluated_or_refused(UNUSED void **state) {
    // The linker's rule for PLT stubs, which push a word at their 11th byte.
    static const char plt[] = "\x77\x08\x80\x00\x3f\x1a\x3b\x2a\x33\x24\x22";
    uint64_t value;
    assert_int_equal(EVALUATE(plt, 0x1020 + 10, &value), STEP_DONE);
    assert_int_equal(value, STACK_ADDRESS + 8);
    assert_int_equal(EVALUATE(plt, 0x1020 + 11, &value), STEP_DONE);
    assert_int_equal(value, STACK_ADDRESS + 16);
    assert_int_equal(EVALUATE("\x77\x08\x06\x23\x03", 0, &value), STEP_DONE); // *(sp + 8) + 3
    assert_int_equal(value, 25);
    assert_int_equal(EVALUATE("\x31\x32\x33\x17\x1c\x1e", 0, &value), STEP_DONE); // 3 * (1 - 2)
    assert_int_equal(value, -3);
    assert_int_equal(EVALUATE("\x73\x00", 0, &value), STEP_NEEDS_REGISTER); // rbx
    assert_int_equal(EVALUATE("\x31\x30\x1b", 0, &value), STEP_FAILED);     // 1 / 0
    assert_int_equal(EVALUATE("\x30\x06", 0, &value), STEP_FAILED);         // *0
    assert_int_equal(EVALUATE("\x2f\xfd\xff", 0, &value), STEP_FAILED);     // for ever
}

// Each table says: from line 10, bytes 0 to 3 are on line 11, 4 to 9 on 311, and 10 on on 309.
static void all_three_line_tables_agree(UNUSED void **state) {
    static const uint8_t steps[] = {0, 1, 4, 127, 0, 127, 0, 46, 6, 0xfe};
    static const uint8_t ranges[] = {4, 1, 0, 127, 0, 127, 4, 46, 2, 0x80, 2, 0xfe};
    static const uint8_t locations[] = {0xd9, 4, 5, 0xe9, 0x58, 0x09, 0xf8, 0xf0, 5, 0, 1, 1};
    for (uint64_t position = 0; position < 12; position += 2) {
        uint32_t line = position < 4 ? 11 : position < 10 ? 311 : 309;
        assert_int_equal(python_line_at(9, cursor_over(steps, sizeof steps), 10, position), line);
        assert_int_equal(python_line_at(10, cursor_over(ranges, sizeof ranges), 10, position),
                         line);
        assert_int_equal(python_line_at(13, cursor_over(locations, sizeof locations), 10, position),
                         line);
    }
}

static void a_cache_gives_the_last_value_or_nothing(UNUSED void **state) {
    SCOPED_FREE struct word_cache *cache = calloc(1, sizeof *cache);
    for (uint64_t key = 0; key < 100000; key++) {
        word_cache_put(cache, key, 1);
        word_cache_put(cache, key, key + 2);
        assert_int_equal(word_cache_get(cache, key), key + 2);
        uint64_t older = word_cache_get(cache, key / 2);
        assert_true(older == 0 || older == key / 2 + 2);
        assert_int_equal(word_cache_count(cache, key + (1 << 20)), 1);
        assert_int_equal(word_cache_count(cache, key + (1 << 20)), 2);
    }
}

// Native frames 4 (the root) to 0, 100 bytes of stack each; 1 and 3 are the interpreter's loop.
// `expected` is from the root: digits for native frames, letters for Python's.
static void assert_merges(bool has_markers, size_t native_count, const uint64_t *markers,
                          size_t python_count, const char *expected) {
    struct python_runtime runtime = {.layout.frame_owner = has_markers,
                                     .interpreter_loop = {{'1', '2'}, {'3', '4'}}};
    struct code_module modules[2] = {[1].python = &runtime};
    struct native_frame native_frames[5];
    struct python_frame python_frames[3];
    for (size_t i = 0; i < native_count; i++)
        native_frames[i] = (struct native_frame){.address = '0' + i, .sp = 100 * i, .module = 1};
    for (size_t i = 0; i < python_count; i++)
        python_frames[i] = (struct python_frame){{.place = 'a' + i}, markers ? markers[i] : 0};
    struct stack_frame merged[8];
    merge_stacks(&(struct address_space){.modules = modules}, &runtime,
                 &(struct native_stack){native_frames, native_count}, native_count == 5,
                 &(struct python_stack){python_frames, python_count}, merged);
    for (size_t i = 0; i < native_count + python_count; i++)
        assert_int_equal(merged[i].place, expected[i]);
}

static void python_frames_follow_the_loop_that_runs_them(UNUSED void **state) {
    static const uint64_t markers[] = {150, 0, 350};
    assert_merges(true, 5, markers, 3, "43c21ba0");
    assert_merges(true, 3, markers, 3, "c21ba0"); // the native walk failed
    assert_merges(false, 5, NULL, 2, "43b21a0");
    assert_merges(false, 5, NULL, 1, "43a210"); // the inner loop has no frame yet
    assert_merges(false, 3, NULL, 2, "b21a0");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_instruction_gets_its_own_rule),
        cmocka_unit_test(damaged_tables_and_stacks_end_the_walk_within_bounds),
        cmocka_unit_test(expressions_are_evaluated_or_refused),
        cmocka_unit_test(all_three_line_tables_agree),
        cmocka_unit_test(a_cache_gives_the_last_value_or_nothing),
        cmocka_unit_test(python_frames_follow_the_loop_that_runs_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
