#include "unit.h"

#include "analysis/diff/diff.h"
#include "analysis/select/extract.h"
#include "analysis/tables/call_graph.h"
#include "analysis/tables/call_tree.h"
#include "analysis/tables/rows.h"
#include "analysis/tables/settled_places.h"
#include "analysis/tables/statistics.h"
#include "analysis/tables/trust.h"
#include "profile/model/facts.h"
#include "random_profile.h"
#include "report/output/terminal.h"
#include "report/output/wording.h"

#include <math.h>

#define assert_near(a, b, slack) assert_true(fabs((double)(a) - (double)(b)) <= (slack))

static struct profile *new_profile(void) {
    struct profile *profile = profile_create();
    process_id process = profile_add_process(profile, (struct process){.pid = 7, .rank = NO_RANK});
    profile_add_track(profile, (struct track){.process = process, .tid = 7});
    profile_add_track(profile, (struct track){.process = process, .tid = 8});
    profile_intern_metric(profile, METRIC_CPU, true);
    return profile;
}

// In "^_start ~eval f [kernel]", ^ is start-up code, ~ is plumbing and a lower-case name is Python.
static node_id intern_stack(struct profile *profile, const char *stack) {
    SCOPED_FREE char *copy = string_copy(stack);
    node_id node = ROOT_NODE;
    for (char *rest = copy, *name; (name = strsep(&rest, " "));) {
        uint8_t flags = *name == '^' ? FUNCTION_STARTUP : *name == '~' ? FUNCTION_INTERPRETER : 0;
        uint8_t language = *name == '['                   ? LANGUAGE_MARKER
                           : *name >= 'a' && *name <= 'z' ? LANGUAGE_PYTHON
                                                          : LANGUAGE_NATIVE;
        function_id function = profile_intern_function(
            profile, (struct function){profile_intern(profile, name + (flags != 0)),
                                       .language = language, .flags = flags});
        frame_id frame = profile_intern_frame(profile, (struct frame){.function = function});
        node = profile_intern_node(profile, node, frame);
    }
    return node;
}

static void add_samples(struct profile *profile, const char *stack, size_t count, int64_t weight) {
    struct sample sample = {
        .weight = weight, .event = NO_EVENT, .node = intern_stack(profile, stack)};
    while (count--)
        profile_add_sample(profile, &sample);
}

static struct selection *select_from(struct profile *profile, const struct filters *filters) {
    struct selection *selection = NULL;
    profile_finish(profile);
    assert_no_error(selection_create(profile, filters, &selection));
    return selection;
}

static struct row row_named(const struct selection *selection, const char *name) {
    SCOPED_ROWS rows = {0};
    rows_of_functions(selection, &rows);
    vector_for_each (row, &rows.list)
        if (string_equals(row->name, name))
            return *row;
    return (struct row){0};
}

static void assert_shown_as(const char *stack, bool all_frames, const char *expected) {
    SCOPED_PROFILE *profile = new_profile();
    add_samples(profile, stack, 1, 1);
    struct filters filters = {.all_frames = all_frames};
    SCOPED_SELECTION *selection = select_from(profile, &filters);
    SCOPED_TEXT shown = {0};
    for (struct view_walk walk = {0}; view_walk_next(selection, &walk);)
        if (!walk.is_leaving)
            text_printf(&shown, ";%s",
                        selection_string(selection, view_function(selection, walk.node)->name));
    assert_string_equal(text_string(&shown) + 1, expected);
}

static void test_default_view_folds_the_interpreter(UNUSED void **state) {
    assert_shown_as("^_start ~Main ~Eval f ~Call Sqrt ~Alloc [kernel]", false, "f;Sqrt;[kernel]");
    assert_shown_as("^_start ~Main ~Init", false, "[Python interpreter]");
    assert_shown_as("^_start ~Main Malloc", false, "[Python interpreter];Malloc");
    assert_shown_as("^_start ~Main [kernel]", false, "[Python interpreter];[kernel]");
    assert_shown_as("^Clone ^Start", false, "Start");
    assert_shown_as("^Clone ^Start [kernel]", false, "Start;[kernel]");
    assert_shown_as("^_start Main ^Exit", false, "Main;Exit");
    assert_shown_as("[incomplete] ~Eval f", false, "[incomplete];f");
    assert_shown_as("^_start ~Main f ~Call", true, "_start;Main;f;Call");
}

static void test_layers_follow_paths(UNUSED void **state) {
    static const struct {
        const char *module, *file;
        enum layer layer;
    } cases[] = {
        {"", "/home/ada/model.py", LAYER_USER},
        {"", "/usr/src/app/model.py", LAYER_USER},
        {"", "/home/ada/env/lib/python3.12/site-packages/numpy/a.py", LAYER_PYTHON_LIBRARY},
        {"", "/home/ada/env/lib/python3.12/copy.py", LAYER_PYTHON_LIBRARY},
        {"", "<frozen importlib._bootstrap>", LAYER_PYTHON_LIBRARY},
        {"", "<string>", LAYER_PYTHON_LIBRARY},
        {"", "pandas/core/frame.py", LAYER_PYTHON_LIBRARY},
        {"/home/ada/solver", "/home/ada/solver.cpp", LAYER_USER},
        {"/home/ada/solver", "", LAYER_USER},
        {"/home/ada/lib/libmine.so", "/home/ada/include/mine.h", LAYER_USER},
        {"/home/ada/solver", "/usr/include/c++/12/bits/stl_vector.h", LAYER_NATIVE_LIBRARY},
        {"/home/ada/solver", "/home/ada/env/include/Eigen/Core.h", LAYER_NATIVE_LIBRARY},
        {"/home/ada/env/lib/libimp.so", "", LAYER_NATIVE_LIBRARY},
        {"/usr/lib/x86_64-linux-gnu/libc.so.6", "./malloc/malloc.c", LAYER_NATIVE_LIBRARY},
        {"[vdso]", "", LAYER_NATIVE_LIBRARY},
    };
    SCOPED_PROFILE *profile = new_profile();
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
        struct function function = {
            profile_intern(profile, "f"), .file = profile_intern(profile, cases[i].file),
            .language = *cases[i].module ? LANGUAGE_NATIVE : LANGUAGE_PYTHON};
        if (*cases[i].module)
            function.module = profile_intern_module(
                profile, (struct module){profile_intern(profile, cases[i].module)});
        profile_intern_function(profile, function);
    }
    SCOPED_FREE uint8_t *layers = layers_of_functions(profile);
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++)
        if (layers[i + 1] != cases[i].layer)
            fail_msg("%s %s is %s", cases[i].module, cases[i].file, layer_key(layers[i + 1]));
}

enum { LETTERS = 5, SAMPLE_COUNT = 200 };

struct known_sample {
    char stack[20];
    struct sample sample;
};

static void make_known_samples(struct profile *profile, uint64_t *seed,
                               struct known_sample *known) {
    region_id outer =
        profile_intern_region(profile, (struct region){0, profile_intern(profile, "outer")});
    profile_intern_region(profile, (struct region){outer, profile_intern(profile, "inner")});
    for (size_t i = 0; i < SAMPLE_COUNT; i++) {
        size_t depth = 1 + random_below(seed, 8);
        for (size_t level = 0; level < depth; level++) {
            known[i].stack[2 * level] = 'A' + random_below(seed, LETTERS);
            known[i].stack[2 * level + 1] = level + 1 < depth ? ' ' : '\0';
        }
        known[i].sample = (struct sample){.time_ns = i,
                                          .weight = 1 + random_below(seed, 9),
                                          .event = i / 10,
                                          .track = random_below(seed, 2),
                                          .node = intern_stack(profile, known[i].stack),
                                          .region = random_below(seed, 3)};
        profile_add_sample(profile, &known[i].sample);
    }
}

static void choose_filters(unsigned choice, struct filters *filters) {
    if (choice & 1)
        vector_push(&filters->focus, "^[AB]$");
    if (choice & 2)
        vector_push(&filters->ignore, "C");
    if (choice & 4)
        vector_push(&filters->threads, "main");
    if (choice & 8)
        vector_push(&filters->regions, "outer");
    filters->events = (struct range){choice & 16, 3, 15};
    filters->time_ns = (struct range){choice & 32, 55, 180};
}

// The weight of the samples that pass, and whose stack holds `part` or, for a self, ends with it.
static double count_by_hand(const struct known_sample *known, unsigned choice, const char *part,
                            bool is_self) {
    double weight = 0;
    for (size_t i = 0; i < SAMPLE_COUNT; i++) {
        const struct sample *sample = &known[i].sample;
        const char *stack = known[i].stack;
        if ((choice & 1 && !strpbrk(stack, "AB")) || (choice & 2 && strchr(stack, 'C')) ||
            (choice & 4 && sample->track) || (choice & 8 && !sample->region) ||
            (choice & 16 && (i < 30 || i >= 150)) || (choice & 32 && (i < 55 || i >= 180)))
            continue;
        if (is_self ? string_ends_with(stack, part) : strstr(stack, part) != NULL)
            weight += sample->weight;
    }
    return weight;
}

static const char *name_of(const struct profile *profile, function_id function) {
    return profile_string(profile, profile->functions.items[function].name);
}

static void assert_tree_adds_up(const struct selection *selection, bool bottom_up) {
    SCOPED(call_tree_deinit) struct call_tree tree = {0};
    call_tree_build(selection, (struct tree_options){.bottom_up = bottom_up}, &tree);
    double tops = 0, selves = 0;
    vector_for_each (row, &tree.rows) {
        tops += row->depth == 0 ? row->total.weight : 0;
        selves += row->self.weight;
        assert_true(row->depth == 0 ||
                    row->total.weight <= tree.rows.items[row->parent].total.weight);
    }
    assert_near(tops, selection->total.weight, 0);
    assert_near(selves, selection->total.weight, 0);
}

static void test_every_mix_of_filters_agrees_with_counting_by_hand(UNUSED void **state) {
    for (uint64_t choice = 0, seed = 1; choice < 64; choice++) {
        SCOPED_PROFILE *profile = new_profile();
        struct known_sample known[SAMPLE_COUNT];
        make_known_samples(profile, &seed, known);
        SCOPED(filters_deinit) struct filters filters = {0};
        choose_filters(choice, &filters);
        SCOPED_SELECTION *selection = select_from(profile, &filters);
        SCOPED_PROFILE *extracted = NULL;
        assert_no_error(selection_extract(selection, &extracted));
        SCOPED_SELECTION *again = select_from(extracted, NULL);
        assert_near(selection->total.weight, count_by_hand(known, choice, "", false), 0);
        assert_near(selection->unfiltered_total, count_by_hand(known, 0, "", false), 0);
        for (char name[] = "A"; name[0] < 'A' + LETTERS; name[0]++) {
            struct row row = row_named(selection, name);
            assert_near(row.self.weight, count_by_hand(known, choice, name, true), 0);
            assert_near(row.total.weight, count_by_hand(known, choice, name, false), 0);
            assert_near(row_named(again, name).total.weight, row.total.weight, 0);
        }
        SCOPED_LIST(call_list) calls = {0};
        collect_calls(selection, &calls);
        vector_for_each (call, &calls) {
            SCOPED_FREE char *pair = string_format("%s %s", name_of(profile, call->caller),
                                                   name_of(profile, call->callee));
            if (call->caller)
                assert_near(call->amount.weight, count_by_hand(known, choice, pair, false), 0);
        }
        assert_tree_adds_up(selection, false);
        assert_tree_adds_up(selection, true);
    }
}

static void test_extraction_keeps_the_total_of_any_profile(UNUSED void **state) {
    for (uint64_t seed = 1; seed <= 20; seed++) {
        SCOPED_PROFILE *profile = random_profile(seed, 200);
        SCOPED_SELECTION *selection = select_from(profile, NULL);
        SCOPED_PROFILE *extracted = NULL;
        assert_no_error(selection_extract(selection, &extracted));
        SCOPED_SELECTION *again = select_from(extracted, NULL);
        assert_near(again->total.weight, selection->total.weight,
                    1e-6 * fabs(selection->total.weight));
    }
}

static void test_time_cuts_spans(UNUSED void **state) {
    SCOPED_PROFILE *profile = new_profile();
    struct span outer = {0, 100, .node = intern_stack(profile, "A"), .parent = NO_SPAN};
    struct span inner = {20, 30, .node = intern_stack(profile, "A B")};
    inner.parent = profile_add_span(profile, &outer);
    profile_add_span_self(profile, &outer, 70);
    profile_add_span(profile, &inner);
    profile_add_span_self(profile, &inner, 30);
    struct filters filters = {.time_ns = {true, 40, 90}};
    SCOPED_SELECTION *selection = select_from(profile, &filters);
    assert_near(row_named(selection, "A").self.weight, 40, 0);
    assert_near(row_named(selection, "B").self.weight, 10, 0);
}

static function_id add_cost(struct profile *profile, const char *name, double self, double total) {
    function_id id = profile_node_frame(profile, intern_stack(profile, name))->function;
    profile_add_function_cost(profile, (struct function_cost){id, 0, 1, self, total});
    return id;
}

static void test_an_estimated_tree_keeps_every_self(UNUSED void **state) {
    SCOPED_PROFILE *profile = new_profile();
    profile->has_stacks = false;
    function_id top = add_cost(profile, "Top", 10, 100), even = add_cost(profile, "Even", 30, 90);
    function_id odd = add_cost(profile, "Odd", 60, 80),
                tiny = add_cost(profile, "Tiny", 1e-6, 1e-6);
    profile_add_edge(profile, (struct edge){top, even, 0, 1, 90});
    profile_add_edge(profile, (struct edge){even, odd, 0, 5, 80});
    profile_add_edge(profile, (struct edge){odd, even, 0, 4, 70});
    profile_add_edge(profile, (struct edge){odd, tiny, 0, 1, 1e-6});
    SCOPED_SELECTION *selection = select_from(profile, NULL);
    assert_true(selection->is_estimated);
    assert_near(row_named(selection, "Odd").total.weight, 80, 0);
    assert_true(isnan(share_of(selection, row_named(selection, "Odd").total).low));
    assert_int_equal(selection->nodes.count, 5);
    for (view_id id = 1; id < selection->nodes.count; id++) {
        const char *name = name_of(profile, view_function_id(selection, id));
        assert_near(view_self(selection, id).weight, row_named(selection, name).self.weight, 1e-9);
    }
    SCOPED(filters_deinit) struct filters filters = {0};
    vector_push(&filters.focus, "Odd");
    assert_error_says(selection_create(profile, &filters, &selection), "no stacks");
}

static void test_statistics_match_the_tables(UNUSED void **state) {
    assert_near(wilson_share(0.1, 100).low, 5.523, 0.001);
    assert_near(wilson_share(0.1, 100).high, 17.437, 0.001);
    assert_near(wilson_share(0, 10).high, 27.753, 0.001);
    assert_near(student_t_limit(0.05, 1), 12.706, 0.005);
    assert_near(student_t_limit(0.05, 8), 2.306, 0.002);
    assert_near(student_t_limit(0.001, 4), 8.610, 0.01);
    assert_near(student_t_limit(0.05, INFINITY), 1.960, 0.004);
}

static void test_a_remainder_has_no_interval_and_narrows_none(UNUSED void **state) {
    SCOPED_PROFILE *profile = new_profile();
    add_samples(profile, "A", 10, 1);
    add_samples(profile, "[incomplete] B", 90, 1);
    profile_add_sample(profile, &(struct sample){.weight = 100,
                                                 .is_remainder = true,
                                                 .node = intern_stack(profile, MARKER_UNSAMPLED)});
    SCOPED_SELECTION *selection = select_from(profile, NULL);
    assert_near(selection_complete_pct(selection), 10, 1e-9);
    assert_near(share_of(selection, row_named(selection, "A").self).high, 17.437 / 2, 0.001);
    assert_true(isnan(share_of(selection, row_named(selection, MARKER_UNSAMPLED).self).low));
}

// Each millisecond is in the kernel with a chance of 10 %; only every fourth can tell.
static void test_intervals_hold_for_heavy_samples(UNUSED void **state) {
    uint64_t seed = 5;
    size_t held = 0, runs = 200;
    for (size_t run = 0; run < runs; run++) {
        size_t user = 0, ticks = 0;
        for (size_t ms = 0; ms < 1000; ms++) {
            user += random_below(&seed, 10) != 0;
            ticks += ms % 4 == 0 && random_below(&seed, 10) == 0;
        }
        struct amount kernel = {4.0 * ticks, 16.0 * ticks, ticks};
        struct selection selection = {.sample_counts_known = true, .total = {user, user, user}};
        amount_add(&selection.total, kernel);
        struct share share = share_of(&selection, kernel);
        held += share.low <= 10 && 10 <= share.high;
    }
    assert_in_range(held, runs * 92 / 100, runs - 1);
}

static void test_close_ranks(UNUSED void **state) {
    struct selection selection = {.sample_counts_known = true, .total = {1000, 1000, 1000}};
    struct amount amounts[] = {{500, 500, 500}, {200, 200, 200}, {180, 180, 180}, {50, 50, 50}};
    struct close_ranks close = find_close_ranks(&selection, amounts, ARRAY_COUNT(amounts));
    assert_int_equal(close.first, 2);
    assert_int_equal(close.last, 3);
    assert_near(close.run_factor, 3.84 * 379.6 / 400, 0.01);
}

static void assert_doubts(const char *stack, size_t count, double cpu_seconds, enum verdict verdict,
                          int kind) {
    SCOPED_PROFILE *profile = new_profile();
    add_samples(profile, stack, count, NS_PER_MS);
    profile_set_fact_number(profile, FACT_USER_SECONDS, cpu_seconds);
    profile_set_fact_number(profile, FACT_SYSTEM_SECONDS, 0);
    SCOPED_SELECTION *selection = select_from(profile, NULL);
    SCOPED(trust_deinit) struct trust trust = {0};
    assert_no_error(trust_assess(selection, 1, &trust));
    assert_int_equal(trust.verdict, verdict);
    assert_int_equal(trust.doubts.count ? (int)trust.doubts.items[0].kind : -1, kind);
    assert_near(trust.wanted_run_factor * count, 9604, 1);
}

static void test_verdicts(UNUSED void **state) {
    assert_doubts("A", 2000, 2, VERDICT_YES, -1);
    assert_doubts("A", 100, 0.1, VERDICT_MOSTLY, DOUBT_FEW_SAMPLES);
    assert_doubts("A", 10, 0.01, VERDICT_NO, DOUBT_FEW_SAMPLES);
    assert_doubts("A", 2000, 2.6, VERDICT_MOSTLY, DOUBT_UNACCOUNTED);
    assert_doubts("A", 2000, 9, VERDICT_NO, DOUBT_UNACCOUNTED);
    assert_doubts("[incomplete] A", 2000, 2, VERDICT_NO, DOUBT_INCOMPLETE);
}

static void test_stolen_time_puts_wall_time_in_doubt(UNUSED void **state) {
    for (int stolen_seconds = 0; stolen_seconds <= 1; stolen_seconds++) {
        SCOPED_PROFILE *profile = new_profile();
        add_samples(profile, "A", 2000, NS_PER_MS);
        profile->metrics.items[0].kind = METRIC_WALL;
        profile_set_fact_number(profile, FACT_ELAPSED_SECONDS, 2);
        profile_set_fact_number(profile, FACT_MACHINE_BUSY_SECONDS, 2);
        profile_set_fact_number(profile, FACT_MACHINE_STOLEN_SECONDS, stolen_seconds);
        SCOPED_SELECTION *selection = select_from(profile, NULL);
        SCOPED(trust_deinit) struct trust trust = {0};
        assert_no_error(trust_assess(selection, 1, &trust));
        assert_int_equal(trust.verdict, stolen_seconds ? VERDICT_MOSTLY : VERDICT_YES);
    }
}

static void add_run(struct diff *diff, enum side side, size_t a, size_t b) {
    SCOPED_PROFILE *profile = new_profile();
    add_samples(profile, "A", a, 1);
    add_samples(profile, "B", b, 1);
    SCOPED_SELECTION *selection = select_from(profile, NULL);
    diff_add_run(diff, side, selection);
}

// `expected` has the first letters of the verdicts on A, B and the total.
static void assert_diff(size_t runs, size_t new_a, size_t new_b, size_t drift,
                        const char *expected) {
    SCOPED(diff_deinit) struct diff diff = {0};
    for (size_t run = 0; run < runs; run++) {
        add_run(&diff, SIDE_OLD, 1000 + run * drift, 1000 + run * drift);
        add_run(&diff, SIDE_NEW, new_a + run * drift, new_b + run * drift);
    }
    diff_finish(&diff);
    char verdicts[] = {'?', '?', *change_key(diff.total.verdict), '\0'};
    vector_for_each (row, &diff.rows)
        verdicts[*string_pool_get(&diff.strings, row->name) - 'A'] = *change_key(row->self.verdict);
    assert_string_equal(verdicts, expected);
}

static void test_diff_verdicts(UNUSED void **state) {
    assert_diff(1, 1030, 980, 0, "uuu");
    assert_diff(1, 1500, 1000, 0, "suu"); // B's share fell, but not its time
    assert_diff(1, 1500, 1500, 0, "uuu"); // as on a busy machine
    assert_diff(1, 300, 1250, 0, "fuu");  // a real gain in A, on a slower machine
    assert_diff(1, 300, 1600, 0, "fsu");
    assert_diff(1, 100, 1000, 0, "fuu");
    assert_diff(1, 0, 1000, 0, "fuf"); // no machine's mood halves a run
    assert_diff(3, 1500, 1500, 10, "sss");
    assert_diff(3, 1500, 1500, 600, "uuu");
    assert_diff(3, 1010, 990, 0, "uuu"); // no spread at all, by luck
}

static void test_many_functions_raise_few_false_alarms(UNUSED void **state) {
    uint64_t seed = 3;
    size_t alarms = 0;
    for (size_t pair = 0; pair < 10; pair++) {
        SCOPED(diff_deinit) struct diff diff = {0};
        for (enum side side = SIDE_OLD; side <= SIDE_NEW; side++) {
            SCOPED_PROFILE *profile = new_profile();
            for (size_t i = 0; i < 3000; i++)
                add_samples(
                    profile,
                    (char[]){'A' + random_below(&seed, 10), '0' + random_below(&seed, 10), 0}, 1,
                    1);
            SCOPED_SELECTION *selection = select_from(profile, NULL);
            diff_add_run(&diff, side, selection);
        }
        diff_finish(&diff);
        vector_for_each (row, &diff.rows)
            alarms += row->self.verdict != CHANGE_UNCLEAR;
    }
    assert_in_range(alarms, 0, 2); // a plain 95 % test would raise 50
}

static void assert_shortened(const char *name, const char *expected) {
    SCOPED_TEXT text = {0};
    text_append_short_name(&text, name);
    assert_string_equal(text_string(&text), expected);
}

static void test_wording(UNUSED void **state) {
    assert_shortened("Fitter<Kalman>::run", "Fitter<Kalman>::run");
    assert_shortened("std::vector<std::pair<int, std::allocator<double> > >::operator<<",
                     "std::vector<std::pair<…> >::operator<<");
    assert_shortened("ns::Table<some::very::long::name::Of, another::very::long::name>::operator->",
                     "ns::Table<…>::operator->");
    assert_shortened("a_rather_long_class_name.a_long_method_name.<locals>.<lambda>",
                     "a_rather_long_class_name.a_long_method_name.<locals>.<lambda>");
    assert_string_equal(words_for_seconds(0.99996).text, "1.00 s");
    assert_string_equal(words_for_seconds(0.0123).text, "12.3 ms");
    assert_string_equal(words_for_count(-1234567).text, "-1,234,567");
    assert_string_equal(words_for_pct(99.99).text, "99.9 %");
}

static void test_fitted_and_wrapped_text_is_never_too_wide(UNUSED void **state) {
    static const char *const pieces[] = {"a", "::", " ", "5 %", "größe", "測定", "e\xcc\x81"};
    for (uint64_t seed = 1, round = 0; round < 500; round++) {
        SCOPED_TEXT words = {0};
        SCOPED_TEXT result = {0};
        for (size_t i = random_below(&seed, 60); i > 0; i--)
            text_append(&words, pieces[random_below(&seed, ARRAY_COUNT(pieces))]);
        size_t width = 12 + random_below(&seed, 30);
        text_append_fitted(&result, text_string(&words), width, random_below(&seed, 4));
        text_append(&result, "\n");
        text_append_wrapped(&result, text_string(&words), 2, width);
        for (char *rest = result.bytes, *line; (line = strsep(&rest, "\n"));)
            assert_in_range(display_width(line), 0, width);
    }
    assert_int_equal(display_width("測定e\xcc\x81"), 5);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_default_view_folds_the_interpreter),
        cmocka_unit_test(test_layers_follow_paths),
        cmocka_unit_test(test_every_mix_of_filters_agrees_with_counting_by_hand),
        cmocka_unit_test(test_extraction_keeps_the_total_of_any_profile),
        cmocka_unit_test(test_time_cuts_spans),
        cmocka_unit_test(test_an_estimated_tree_keeps_every_self),
        cmocka_unit_test(test_statistics_match_the_tables),
        cmocka_unit_test(test_a_remainder_has_no_interval_and_narrows_none),
        cmocka_unit_test(test_intervals_hold_for_heavy_samples),
        cmocka_unit_test(test_close_ranks),
        cmocka_unit_test(test_verdicts),
        cmocka_unit_test(test_stolen_time_puts_wall_time_in_doubt),
        cmocka_unit_test(test_diff_verdicts),
        cmocka_unit_test(test_many_functions_raise_few_false_alarms),
        cmocka_unit_test(test_wording),
        cmocka_unit_test(test_fitted_and_wrapped_text_is_never_too_wide),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
