#include "unit.h"

#include "base/parallel.h"
#include "base/safe/cursor.h"
#include "base/safe/varint.h"
#include "base/string_pool.h"
#include "base/text.h"

static void varints_round_trip_and_fail_when_cut(UNUSED void **state) {
    uint64_t seed = 1;
    for (int i = 0; i < 10000; i++) {
        uint64_t value = random_next(&seed) >> random_below(&seed, 64);
        uint8_t bytes[2 * VARINT_MAX_BYTES];
        size_t size = put_zigzag(put_varint(bytes, value), (int64_t)-value) - bytes;
        struct cursor whole = cursor_over(bytes, size), cut = cursor_over(bytes, size - 1);
        assert_int_equal(cursor_varint(&whole), value);
        assert_int_equal(cursor_zigzag(&whole), -value);
        assert_false(whole.failed);
        cursor_varint(&cut);
        cursor_zigzag(&cut);
        assert_true(cut.failed);
        uint8_t same[VARINT_MAX_BYTES];
        size = put_varint_unpredictable(same, value) - same;
        assert_int_equal(size, put_varint(bytes, value) - bytes);
        assert_memory_equal(same, bytes, size);
    }
}

static void a_failed_read_keeps_its_place(UNUSED void **state) {
    struct cursor cursor = cursor_over("\x7f\x01\x02", 3);
    assert_int_equal(cursor_sleb128(&cursor), -1);
    assert_int_equal(cursor_u32(&cursor), 0);
    assert_int_equal(cursor_u8(&cursor), 0);
    assert_int_equal(cursor_offset(&cursor), 1);
}

static void interned_strings_keep_their_ids(UNUSED void **state) {
    SCOPED(string_pool_deinit) struct string_pool pool = {0};
    for (int round = 0; round < 2; round++) {
        for (unsigned i = 1; i <= 5000; i++) {
            SCOPED_FREE char *name = string_format("name %u", i);
            assert_int_equal(string_pool_intern(&pool, name), i);
            assert_string_equal(string_pool_get(&pool, i), name);
        }
    }
    assert_int_equal(string_pool_intern(&pool, ""), 0);
}

static void a_map_holds_the_last_id_of_each_key(UNUSED void **state) {
    SCOPED(id_map_deinit) struct id_map map = {0};
    for (uint32_t i = 0; i < 2000; i++)
        id_map_set(&map, key_of_pair(i % 1000, 0), i);
    uint32_t id = 0;
    for (uint32_t i = 0; i < 1000; i++) {
        assert_true(id_map_get(&map, key_of_pair(i, 0), &id));
        assert_int_equal(id, i + 1000);
    }
    assert_false(id_map_get(&map, 1, &id));
}

static void control_characters_never_reach_a_terminal(UNUSED void **state) {
    SCOPED_TEXT text = {0};
    text_append_printable(&text, "größe\033[2J\xc2\x9b\xff");
    assert_string_equal(text_string(&text), "größe\\x1b[2J\\xc2\\x9b\\xff");
}

static void count_call(size_t index, void *calls) {
    ((int *)calls)[index]++;
}

static void each_parallel_job_runs_once(UNUSED void **state) {
    int calls[100] = {0};
    parallel_for(ARRAY_COUNT(calls), count_call, calls);
    for (size_t i = 0; i < ARRAY_COUNT(calls); i++)
        assert_int_equal(calls[i], 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(varints_round_trip_and_fail_when_cut),
        cmocka_unit_test(a_failed_read_keeps_its_place),
        cmocka_unit_test(interned_strings_keep_their_ids),
        cmocka_unit_test(a_map_holds_the_last_id_of_each_key),
        cmocka_unit_test(control_characters_never_reach_a_terminal),
        cmocka_unit_test(each_parallel_job_runs_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
