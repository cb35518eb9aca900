#include "unit.h"

#include "analysis/digest/digest.h"
#include "analysis/tables/rows.h"

#include <math.h>

enum { TRACK_COUNT = 24, FUNCTION_COUNT = 12, SAMPLE_COUNT = 4000 };

// Function 1 is plumbing. Half of the tracks hold spans instead of samples.
static struct profile *make_profile(uint64_t seed) {
    struct profile *profile = profile_create();
    profile_intern_metric(profile, METRIC_CPU, true);
    for (int32_t i = 0; i < TRACK_COUNT; i++) {
        process_id process = profile_add_process(profile, (struct process){.rank = i / 2});
        profile_add_track(profile, (struct track){process, .kind = i % 2});
    }
    frame_id frames[FUNCTION_COUNT];
    for (int i = 0; i < FUNCTION_COUNT; i++) {
        struct function function = {profile_intern(profile, (char[]){'a' + i, 0}),
                                    .language = LANGUAGE_PYTHON,
                                    .flags = i == 1 ? FUNCTION_INTERPRETER : 0};
        struct frame frame = {.function = profile_intern_function(profile, function)};
        frames[i] = profile_intern_frame(profile, frame);
    }
    for (int64_t i = 0; i < SAMPLE_COUNT; i++) {
        node_id node = profile_intern_node(profile, ROOT_NODE, frames[0]);
        for (uint64_t depth = random_below(&seed, 7); depth > 0; depth--) {
            uint64_t choices = 1 + random_below(&seed, FUNCTION_COUNT);
            node = profile_intern_node(profile, node, frames[random_below(&seed, choices)]);
        }
        track_id track = random_below(&seed, TRACK_COUNT);
        int64_t weight = 1 + random_below(&seed, 1000);
        if (track % 2) {
            struct span span = {i * 1000, weight, 0, track, node, NO_SPAN};
            profile_add_span(profile, &span);
            profile_add_span_self(profile, &span, weight);
        } else
            profile_add_sample(profile, &(struct sample){i * 1000, weight, NO_EVENT, track, node});
    }
    profile_finish(profile);
    return profile;
}

// Each function's self in the records, by the folded tree, equals the profile's own.
static void assert_self_is_exact(const struct digest *digest, struct range time_ns) {
    struct profile *profile = digest->profile;
    SCOPED_FREE double *self = NEW_ARRAY(double, profile->functions.count);
    vector_for_each (record, &digest->records) {
        frame_id frame = digest->folded_nodes.items[digest->folded_of_node[record->node]].frame;
        if (range_holds(time_ns, record->time * digest->step_ns))
            self[profile->frames.items[frame].function] += record->amount.weight;
    }
    struct filters filters = {.time_ns = time_ns};
    SCOPED_SELECTION *selection = NULL;
    SCOPED_ROWS rows = {0};
    assert_no_error(selection_create(profile, &filters, &selection));
    rows_of_functions(selection, &rows);
    assert_true(rows.list.count > 5);
    vector_for_each (row, &rows.list)
        assert_int_equal(llround(self[row->function]), llround(row->self.weight));
}

static void test_any_limits_keep_self_exact(UNUSED void **state) {
    size_t pruned = 0, joined = 0, binned = 0, untimed = 0;
    for (uint64_t round = 1, seed = 1; round <= 16; round++) {
        SCOPED_PROFILE *profile = make_profile(round);
        SCOPED_SELECTION *selection = NULL;
        assert_no_error(selection_create(profile, NULL, &selection));
        struct digest_limits limits = {round % 2 ? 300 : 100000, 2 + random_below(&seed, 40),
                                       round * 300};
        SCOPED(digest_deinit) struct digest digest = {0};
        assert_no_error(digest_build(selection, limits, &digest));
        assert_true(digest.nodes.count <= limits.node_count);
        assert_true(digest.lanes.count <= limits.lane_count);
        assert_true(digest.records.count <= limits.record_count || !digest.step_ns);
        assert_self_is_exact(&digest, (struct range){0});
        if (digest.is_binned && digest.step_ns) {
            int64_t edge_ns = (SAMPLE_COUNT * 500 / digest.step_ns + 1) * digest.step_ns;
            assert_self_is_exact(&digest, (struct range){true, 0, edge_ns});
            binned++;
        }
        vector_for_each (lane, &digest.lanes)
            for (size_t i = 0; i < lane->track_count; i++)
                assert_int_equal(digest.tracks.items[lane->first_track + i] % 2,
                                 digest.tracks.items[lane->first_track] % 2);
        pruned += digest.omitted_pct > 0;
        joined += digest.lanes.count < TRACK_COUNT;
        untimed += !digest.step_ns;
    }
    assert_true(pruned && joined && binned && untimed);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_any_limits_keep_self_exact)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
