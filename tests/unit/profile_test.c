#include "unit.h"

#include "random_profile.h"

#include "base/file.h"
#include "profile/model/roles.h"
#include "profile/store/database.h"
#include "profile/store/schema.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

static char folder[] = "/tmp/auger's ?#%20 test-XXXXXX";
static char *path;

static int make_folder(UNUSED void **state) {
    path = path_join(mkdtemp(folder), "file:profile.db?mode=memory");
    return 0;
}

// It fails if a test left a temporary file behind.
static int remove_folder(UNUSED void **state) {
    unlink(path);
    free(path);
    return rmdir(folder);
}

static char *description_of(struct profile *profile) {
    SCOPED_TEXT description = {0};
    assert_no_error(describe_profile(profile, &description));
    return text_take(&description);
}

static struct profile *save_and_open(struct profile *profile) {
    struct profile *opened = NULL;
    assert_no_error(database_save(profile, path));
    assert_no_error(database_open(path, NULL, &opened));
    return opened;
}

static void execute(const char *sql) {
    SCOPED_SQLITE *database = NULL;
    assert_int_equal(sqlite3_open(path, &database), SQLITE_OK);
    assert_int_equal(sqlite3_exec(database, sql, NULL, NULL, NULL), SQLITE_OK);
}

static double query_number(const char *sql) {
    SCOPED_SQLITE *database = NULL;
    assert_int_equal(sqlite3_open(path, &database), SQLITE_OK);
    SCOPED_STATEMENT *statement = sqlite_prepare(database, sql);
    assert_int_equal(sqlite3_step(statement), SQLITE_ROW);
    return sqlite3_column_double(statement, 0);
}

static void assert_refused(enum database_fault expected, const char *words) {
    enum database_fault fault;
    struct profile *profile = NULL;
    assert_error_says(database_open(path, &fault, &profile), words);
    assert_int_equal(fault, expected);
}

static void equal_stacks_share_one_node(UNUSED void **state) {
    SCOPED_PROFILE *made = random_profile(1, 2000);
    SCOPED_PROFILE *opened = save_and_open(made);
    for (struct profile *profile = made; profile; profile = profile == made ? opened : NULL) {
        for (node_id id = profile->nodes.count - 1; id > 0; id--) {
            struct node node = profile->nodes.items[id];
            assert_int_equal(profile_intern_node(profile, node.parent, node.frame), id);
        }
        for (frame_id id = 1; id < profile->frames.count; id++)
            assert_int_equal(profile_intern_frame(profile, profile->frames.items[id]), id);
    }
}

static struct sample extreme_sample(uint64_t *seed) {
    struct sample sample = {.time_ns = (int64_t)(random_next(seed) >> random_below(seed, 64))};
    sample.weight = (int64_t)random_below(seed, 2000) - 500;
    sample.event = (int64_t)(random_next(seed) << random_below(seed, 64));
    sample.node = random_below(seed, 2);
    sample.request_bytes = random_below(seed, 2) ? 0 : random_next(seed);
    sample.state = random_below(seed, STATE_COUNT);
    return sample;
}

static void expect_next_sample(const struct sample *sample, void *seed) {
    struct sample expected = extreme_sample(seed);
    assert_int_equal(sample->time_ns, expected.time_ns);
    assert_int_equal(sample->weight, expected.weight);
    assert_int_equal(sample->event, expected.event);
    assert_int_equal(sample->request_bytes, expected.request_bytes);
    assert_int_equal(sample->node, expected.node);
    assert_int_equal(sample->state, expected.state);
}

static void samples_come_back_from_spilled_blocks_and_add_up(UNUSED void **state) {
    SCOPED_PROFILE *profile = profile_create();
    profile_limit_memory(profile, 100000, folder);
    profile_add_metric(profile, (struct metric){0});
    profile_add_track(profile, (struct track){profile_add_process(profile, (struct process){0})});
    profile_marker_under(profile, ROOT_NODE, MARKER_KERNEL);
    uint64_t seed = 2, replay = 2;
    struct amount expected[2] = {0}, found[2] = {0};
    for (int i = 0; i < 40000; i++) {
        struct sample sample = extreme_sample(&seed);
        profile_add_sample(profile, &sample);
        amount_add(&expected[sample.node], sample_amount(&sample));
    }
    profile_finish(profile);
    assert_true(profile->data->store.spill_bytes > 0);
    assert_no_error(profile_visit_samples(profile, 0, expect_next_sample, &replay));
    assert_int_equal(replay, seed);
    assert_no_error(profile_read_node_sums(profile, 0, found));
    assert_memory_equal(found, expected, sizeof found);
    assert_true(profile_has_times(profile));
}

static void a_database_holds_the_whole_profile(UNUSED void **state) {
    static const size_t sizes[] = {0, 1, 10, 300, 30000};
    for (size_t i = 0; i < ARRAY_COUNT(sizes); i++) {
        SCOPED_PROFILE *made = random_profile(i, sizes[i]);
        SCOPED_PROFILE *opened = save_and_open(made);
        SCOPED_PROFILE *saved_over_itself = save_and_open(opened);
        SCOPED_FREE char *expected = description_of(made);
        SCOPED_FREE char *found = description_of(saved_over_itself);
        assert_true(string_equals(found, expected));
    }
    SCOPED_PROFILE *empty = profile_create();
    profile_destroy(save_and_open(empty));
}

// Returns whether it was refused; if not, it must read as `expected`.
static bool is_refused_or_unchanged(const struct text *file, size_t length, const char *expected) {
    int fd = memfd_create("database", MFD_CLOEXEC);
    assert_true(write_fully(fd, file->bytes, length));
    SCOPED_PROFILE *profile = NULL;
    SCOPED_TEXT found = {0};
    SCOPED_ERROR struct error *error = database_open_descriptor(fd, "x.db", NULL, &profile);
    error = error ? error : describe_profile(profile, &found);
    assert_true(error ? string_starts_with(error->message, "x.db ")
                      : string_equals(found.bytes, expected));
    return error != NULL;
}

static void damage_never_changes_a_number(UNUSED void **state) {
    SCOPED_PROFILE *profile = random_profile(3, 60);
    SCOPED_FREE char *expected = description_of(profile);
    SCOPED_TEXT file = {0};
    assert_no_error(database_save(profile, path));
    assert_true(read_file(path, &file));
    uint64_t seed = 4;
    int refusals = 0, rounds = 1000;
    for (int i = 0; i < rounds; i++) {
        // Most zero bytes are the unused parts of pages.
        size_t offset = i < 100 ? (size_t)i : random_below(&seed, file.length);
        while (i >= 200 && !file.bytes[offset])
            offset = random_below(&seed, file.length);
        assert_true(is_refused_or_unchanged(&file, offset, expected));
        char original = file.bytes[offset];
        file.bytes[offset] = (char)(original ^ (1 << random_below(&seed, 8)));
        refusals += is_refused_or_unchanged(&file, file.length, expected);
        file.bytes[offset] = original;
    }
    assert_in_range(refusals, rounds / 4, rounds - 1);
}

static void wrong_ids_are_refused_even_with_right_checksums(UNUSED void **state) {
    for (int fault = 0; fault < 6; fault++) {
        SCOPED_PROFILE *profile = random_profile(5, 40);
        // Saving looks up each function's roles, by its name, once.
        for (function_id id = 0; id < profile->functions.count; id++)
            function_roles(profile, id);
        if (fault == 0)
            profile->regions.items[1].parent = 1;
        if (fault == 1)
            profile->functions.items[1].name = string_pool_count(&profile->strings);
        if (fault == 2)
            profile->functions.items[1].language = LANGUAGE_COUNT;
        if (fault == 3)
            profile->tracks.items[0].process = profile->processes.count;
        if (fault == 4)
            profile->default_metric = profile->metrics.count;
        if (fault == 5)
            profile->metrics.items[2].parts = 1 << 3;
        assert_no_error(database_save(profile, path));
        assert_refused(DATABASE_DAMAGED, "is damaged");
    }
}

static void other_versions_and_programs_are_told_apart(UNUSED void **state) {
    SCOPED_PROFILE *profile = random_profile(6, 10);
    assert_no_error(database_save(profile, path));
    execute("CREATE TABLE mine AS SELECT * FROM functions; CREATE INDEX i ON auger_strings(text);"
            "VACUUM; PRAGMA journal_mode = WAL");
    SCOPED_PROFILE *after_the_users_additions = NULL;
    assert_no_error(database_open(path, NULL, &after_the_users_additions));
    execute("UPDATE auger_processes SET pid = pid + 1");
    assert_refused(DATABASE_DAMAGED, "its processes");
    execute("PRAGMA user_version = 1000");
    assert_refused(DATABASE_TOO_NEW, "upgrade auger");
    execute("PRAGMA application_id = 0");
    assert_refused(DATABASE_FOREIGN, "another program");
    unlink(path);
    assert_refused(DATABASE_UNREADABLE, "No such file");
    assert_error_says(database_save(profile, folder), "not a plain file");
}

static void a_later_version_reads_this_one(UNUSED void **state) {
    struct later_note {
        string_id kind, added, message;
    };
    struct later_profile {
        VECTOR(struct later_note) notes;
    } later = {0};
    static const struct stored_column columns[] = {
        COLUMN(later_note, kind, BOUND_NONE),
        {"added", offsetof(struct later_note, added), FIELD_U32, .added_in_version = 2},
        COLUMN(later_note, message, BOUND_NONE),
        {0},
    };
    const struct stored_table table = TABLE(later_profile, notes, columns);
    SCOPED_PROFILE *profile = random_profile(7, 10);
    assert_no_error(database_save(profile, path));
    SCOPED_FD int fd = open(path, O_RDONLY);
    SCOPED_SQLITE *database = sqlite_open_descriptor(fd, false);
    SCOPED(table_reader_deinit) struct table_reader reader;
    assert_true(table_reader_init(&reader, database, 1) && table_read(&reader, &table, &later));
    assert_int_equal(later.notes.items[0].added, 0);
    assert_int_equal(later.notes.items[0].message, profile->notes.items[0].message);
    vector_deinit(&later.notes);
}

// The slow, plain way: every stack that holds the function (under `caller`, if there is one).
static double seconds_with(struct profile *profile, function_id caller, function_id function) {
    SCOPED_FREE struct amount *amounts = NEW_ARRAY(struct amount, profile->nodes.count);
    assert_no_error(profile_read_node_sums(profile, profile->default_metric, amounts));
    double weight = 0;
    for (node_id leaf = 0; leaf < profile->nodes.count; leaf++) {
        bool holds = false;
        for (node_id node = leaf; node; node = profile->nodes.items[node].parent) {
            node_id parent = profile->nodes.items[node].parent;
            holds |= profile_node_frame(profile, node)->function == function &&
                     (!caller || profile_node_frame(profile, parent)->function == caller);
        }
        weight += holds ? amounts[leaf].weight : 0;
    }
    return weight / 1e9;
}

static void views_count_recursion_once(UNUSED void **state) {
    SCOPED_PROFILE *profile = random_profile(8, 400);
    assert_no_error(database_save(profile, path));
    for (function_id function = 1; function < 8; function++) {
        SCOPED_FREE char *total =
            string_format("SELECT total(total) FROM functions WHERE function_id = %u", function);
        assert_true(fabs(query_number(total) - seconds_with(profile, 0, function)) < 1e-12);
        SCOPED_FREE char *edge = string_format(
            "SELECT total(total) FROM call_edges WHERE caller_id = 1 AND callee_id = %u", function);
        assert_true(fabs(query_number(edge) - seconds_with(profile, 1, function)) < 1e-12);
    }
    assert_true(fabs(query_number("SELECT sum(total_pct) FROM threads") - 100) < 1e-9);
    assert_true(query_number("SELECT count(*) FROM spans") == 25);
    assert_true(query_number("SELECT value FROM facts WHERE name = 'elapsed_seconds'") == 0.1);
}

// Files of every version hold only the names.
static void metrics_get_their_kinds_from_their_names(UNUSED void **state) {
    static const struct {
        const char *name, *unit_name;
        enum metric_kind kind;
        enum unit unit;
    } cases[] = {
        {"cpu", "seconds", METRIC_CPU, UNIT_SECONDS},
        {"task-clock", "seconds", METRIC_CPU, UNIT_SECONDS},
        {"spin", "seconds", METRIC_OTHER_TIME, UNIT_SECONDS},
        {"wall", "count", METRIC_OTHER, UNIT_OTHER},
        {"cycles", "samples", METRIC_SAMPLES, UNIT_SAMPLES},
        {"cycles:u", "cycles:u", METRIC_CYCLES, UNIT_OTHER},
        {"ref-cycles", "ref-cycles", METRIC_OTHER_WORK, UNIT_OTHER},
        {"Ir", "instructions", METRIC_OTHER_WORK, UNIT_INSTRUCTIONS},
        {"page-faults", "page-faults", METRIC_COUNTER, UNIT_OTHER},
        {"bytes", "bytes", METRIC_OTHER, UNIT_BYTES},
        {"peak", "bytes", METRIC_PEAK, UNIT_BYTES},
    };
    SCOPED_PROFILE *profile = profile_create();
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++)
        profile_add_metric(profile, (struct metric){profile_intern(profile, cases[i].name),
                                                    profile_intern(profile, cases[i].unit_name)});
    profile_finish(profile);
    SCOPED_PROFILE *opened = save_and_open(profile);
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
        assert_int_equal(profile->metrics.items[i].kind, cases[i].kind);
        assert_int_equal(opened->metrics.items[i].kind, cases[i].kind);
        assert_int_equal(opened->metrics.items[i].unit, cases[i].unit);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(equal_stacks_share_one_node),
        cmocka_unit_test(metrics_get_their_kinds_from_their_names),
        cmocka_unit_test(samples_come_back_from_spilled_blocks_and_add_up),
        cmocka_unit_test(a_database_holds_the_whole_profile),
        cmocka_unit_test(damage_never_changes_a_number),
        cmocka_unit_test(wrong_ids_are_refused_even_with_right_checksums),
        cmocka_unit_test(other_versions_and_programs_are_told_apart),
        cmocka_unit_test(a_later_version_reads_this_one),
        cmocka_unit_test(views_count_recursion_once),
    };
    return cmocka_run_group_tests(tests, make_folder, remove_folder);
}
