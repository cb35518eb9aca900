// Reading another process: here the test's own, through the same system calls.
#include "unit.h"

#include "arch/pages.h"
#include "base/file.h"
#include "base/safe/clock.h"
#include "record/machine/counters.h"
#include "record/remote/mappings.h"
#include "record/remote/page_cache.h"
#include "record/remote/permission.h"

static void any_view_is_the_memory_itself_or_fails_at_a_hole(UNUSED void **state) {
    enum { PAGE_COUNT = 700, HOLE = 32, SIZE = PAGE_COUNT * MIN_PAGE_BYTES };
    uint64_t seed = 11;
    uint8_t *bytes = map_pages(SIZE);
    for (size_t i = 0; i < SIZE; i += 61)
        bytes[i] = random_next(&seed);
    assert_int_equal(mprotect(bytes + HOLE * MIN_PAGE_BYTES, page_bytes(), PROT_NONE), 0);
    struct page_cache *cache = page_cache_create();
    page_list expected = {0};
    for (int walk = 0; walk < 40; walk++) {
        memset(bytes + random_below(&seed, HOLE) * MIN_PAGE_BYTES, walk, MIN_PAGE_BYTES);
        page_cache_begin(cache, getpid(), &expected);
        for (uint64_t views = random_below(&seed, 900); views > 0; views--) {
            size_t size = 1 + random_below(&seed, views % 8 ? 64 : 4 * MIN_PAGE_BYTES);
            size_t start = random_below(&seed, (walk % 2 ? SIZE : 64 * MIN_PAGE_BYTES) - size);
            const void *view = page_cache_view(cache, (uintptr_t)bytes + start, size);
            if (start < HOLE * MIN_PAGE_BYTES + page_bytes() &&
                start + size > HOLE * MIN_PAGE_BYTES)
                assert_null(view);
            else
                assert_true(view && memcmp(view, bytes + start, size) == 0);
        }
        page_cache_list_used(cache, &expected);
    }
    vector_deinit(&expected);
    page_cache_destroy(cache);
    unmap_pages(bytes, SIZE);
}

static void a_deleted_file_with_blanks_in_its_name_is_found(UNUSED void **state) {
    char path[] = "/tmp/auger  test XXXXXX";
    SCOPED_FD int fd = mkstemp(path);
    char *pages = mmap(NULL, 2 * page_bytes(), PROT_READ, MAP_PRIVATE, fd, 0);
    assert_int_equal(mprotect(pages + page_bytes(), page_bytes(), PROT_NONE), 0);
    unlink(path);
    SCOPED(mappings_deinit) struct mappings mappings = {0};
    mappings_read(&mappings, getpid());
    const struct mapping *second = mappings_find(&mappings, (uintptr_t)pages + page_bytes());
    assert_string_equal(second->path, path);
    assert_true(second->was_deleted && second->offset == page_bytes());
    assert_int_equal(mappings_file_start(&mappings, second)->start, (uintptr_t)pages);
    assert_null(mappings_find(&mappings, 1));
    munmap(pages, 2 * page_bytes());
}

static void a_refusal_names_its_cause(UNUSED void **state) {
    static const struct {
        struct refusal_facts facts;
        const char *words;
    } cases[] = {
        {{.yama_scope = 1, .has_seccomp = true}, "sysctl kernel.yama.ptrace_scope=0"},
        {{.yama_scope = 2}, "ptrace_scope is 2"},
        {{.yama_scope = 3, .is_capable = true}, "ptrace_scope is 3"},
        {{.yama_scope = 1, .is_another_users = true}, "another user"},
        {{.yama_scope = 1, .is_capable = true, .has_seccomp = true}, "SYS_PTRACE"},
        {{.is_privileged = true}, "setuid"},
        {{.tracer = 42, .yama_scope = 1}, "process 42"},
        {{0}, "SELinux"},
    };
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
        SCOPED_FREE char *reason = refusal_explain(cases[i].facts);
        assert_non_null(strstr(reason, cases[i].words));
    }
}

static void hardware_events_get_a_counter_on_each_kind_of_core(UNUSED void **state) {
    char folder[] = "/tmp/auger-pmus-XXXXXX";
    SCOPED_FREE char *make = string_format(
        "cd %s && mkdir cpu_core cpu_atom power && touch cpu_core/cpus cpu_atom/cpus && echo 4 > "
        "cpu_core/type && echo 10 > cpu_atom/type && echo 11 > power/type",
        mkdtemp(folder));
    SCOPED_FREE char *remove = string_format("rm -r %s", folder);
    assert_int_equal(system(make), 0);
    struct chosen_counters chosen = {0};
    struct counter_setting counters[MAX_COUNTERS];
    assert_no_error(counters_choose("page-faults,instructions", &chosen));
    assert_int_equal(counters_for_each_pmu(&chosen, folder, counters), 3);
    assert_int_equal(counters[0].config, PERF_COUNT_SW_PAGE_FAULTS);
    assert_int_equal(counters[1].config, UINT64_C(10) << 32 | PERF_COUNT_HW_INSTRUCTIONS);
    assert_int_equal(counters[2].config, UINT64_C(4) << 32 | PERF_COUNT_HW_INSTRUCTIONS);
    assert_true(counters[0].event == 0 && counters[1].event == 1 && counters[2].event == 1);
    assert_int_equal(system(remove), 0);
    assert_int_equal(counters_for_each_pmu(&chosen, folder, counters), 2);
    assert_int_equal(counters[1].config, PERF_COUNT_HW_INSTRUCTIONS);
}

static void a_tick_that_no_kernel_has_is_taken_for_gvisors(UNUSED void **state) {
    assert_int_equal(tick_from_resolution((struct timespec){.tv_nsec = 1}), 10 * NS_PER_MS);
    assert_int_equal(tick_from_resolution((struct timespec){.tv_nsec = NS_PER_MS}), NS_PER_MS);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(hardware_events_get_a_counter_on_each_kind_of_core),
        cmocka_unit_test(a_tick_that_no_kernel_has_is_taken_for_gvisors),
        cmocka_unit_test(any_view_is_the_memory_itself_or_fails_at_a_hole),
        cmocka_unit_test(a_deleted_file_with_blanks_in_its_name_is_found),
        cmocka_unit_test(a_refusal_names_its_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
