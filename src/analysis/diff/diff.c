// Matching functions between runs. Lines, addresses and folders play no part, since edits and
// rebuilds change them.
#include "analysis/diff/diff.h"

#include "analysis/run/whole_run.h"
#include "analysis/select/names.h"
#include "analysis/tables/rows.h"
#include "analysis/tables/statistics.h"
#include "analysis/tables/steps.h"
#include "base/text.h"
#include "profile/model/facts.h"
#include "runtimes/roles.h"

#include <math.h>

// What two functions must share to be one. Each is tried on what the one before left unmatched.
enum likeness { SAME_ALL, SAME_FILE, SAME_MODULE, SAME_SIGNATURE, SAME_NAME, LIKENESS_COUNT };

struct diff_identity {
    string_id name, place, module;
};

static struct diff_identity identity_of(const struct diff_row *row, enum likeness likeness) {
    return (struct diff_identity){likeness == SAME_NAME ? row->name : row->signature,
                                  likeness == SAME_ALL || likeness == SAME_FILE ? row->place : 0,
                                  likeness == SAME_ALL || likeness == SAME_MODULE ? row->module
                                                                                  : 0};
}

static uint64_t hash_identity(const struct diff_row *row, enum likeness likeness) {
    struct diff_identity identity = identity_of(row, likeness);
    return hash_bytes(&identity, sizeof identity);
}

static bool are_alike(const struct diff_row *a, const struct diff_row *b, enum likeness likeness) {
    struct diff_identity left = identity_of(a, likeness), right = identity_of(b, likeness);
    return memcmp(&left, &right, sizeof left) == 0;
}

static uint32_t find_or_add(struct diff *diff, const struct diff_row *row) {
    uint64_t hash = hash_identity(row, SAME_ALL);
    struct id_search search = id_table_search(&diff->index, hash);
    for (uint32_t id; id_search_next(&search, &id);)
        if (are_alike(&diff->rows.items[id], row, SAME_ALL))
            return id;
    id_table_add(&diff->index, hash, diff->rows.count);
    vector_push(&diff->rows, *row);
    return diff->rows.count - 1;
}

static void note_build(struct diff *diff, string_id name, const struct profile *profile,
                       const struct module *module) {
    const char *build_id = profile_string(profile, module->build_id);
    uint64_t hash = *build_id ? hash_bytes(build_id, strlen(build_id))
                              : hash_combine(module->size_bytes, module->mtime_ns);
    uint32_t build = hash % INT32_MAX + 1, known = build;
    id_map_get(&diff->module_builds, name, &known);
    id_map_set(&diff->module_builds, name, known == build ? build : 0);
}

static struct diff_row describe(struct diff *diff, const struct profile *profile,
                                const struct row *row) {
    struct string_pool *strings = &diff->strings;
    const struct function *function = &profile->functions.items[row->function];
    const struct module *module = &profile->modules.items[function->module];
    const char *file = profile_string(profile, function->file);
    struct diff_row described = {
        .name = string_pool_intern(strings, row->name),
        .signature = string_pool_intern(strings, profile_string(profile, function->signature)),
        .module =
            string_pool_intern(strings, path_base_name(profile_string(profile, module->path))),
        .file = string_pool_intern(strings, file),
        .place = string_pool_intern(strings, path_for_people(file)),
        .line = function->line,
        .layer = row->layer,
        .is_unnamed = function->flags & FUNCTION_UNNAMED};
    if (described.is_unnamed)
        note_build(diff, described.module, profile, module);
    return described;
}

static void add_to_sums(struct run_sums *sums, struct amount amount) {
    amount_add(&sums->amount, amount);
    sums->run_squares += amount.weight * amount.weight;
}

// A step of one run may be too small to be one in the other, so all functions are kept until the
// end.
static void mark_steps(struct diff *diff, const struct selection *selection) {
    SCOPED_ROWS steps = {0};
    rows_of_steps(selection, &steps);
    vector_for_each (step, &steps.list) {
        struct diff_row described = describe(diff, selection->profile, step);
        uint32_t id = find_or_add(diff, &described);
        diff->rows.items[id].is_step = true;
    }
}

void diff_add_run(struct diff *diff, enum side side, const struct selection *selection) {
    SCOPED_ROWS rows = {0};
    (diff->subject == DIFF_OWN_CODE ? rows_of_own_functions : rows_of_functions)(selection, &rows);
    if (diff->subject == DIFF_STEPS)
        vector_for_each (row, &rows.list)
            row->self = row->total;
    rows_sort(&rows, ORDER_SELF);
    // Functions that differ only by line, such as a file's lambdas, are one row.
    SCOPED_VECTOR(struct amount) in_this_run = {0};
    vector_for_each (row, &rows.list) {
        if (isnan(row->self.weight) || row->self.weight == 0)
            continue;
        struct diff_row described = describe(diff, selection->profile, row);
        uint32_t id = find_or_add(diff, &described);
        vector_resize(&in_this_run, diff->rows.count);
        if (side == SIDE_NEW && amount_is_empty(in_this_run.items[id])) {
            diff->rows.items[id].file = described.file;
            diff->rows.items[id].line = described.line;
        }
        amount_add(&in_this_run.items[id], row->self);
    }
    for (size_t id = 0; id < in_this_run.count; id++)
        add_to_sums(&diff->rows.items[id].self.sums[side], in_this_run.items[id]);
    if (diff->subject == DIFF_STEPS)
        mark_steps(diff, selection);
    add_to_sums(&diff->total.sums[side], selection->total);
    double elapsed = filters_narrow(selection->filters)
                         ? NAN
                         : profile_fact_number(selection->profile, FACT_ELAPSED_SECONDS);
    add_to_sums(&diff->elapsed.sums[side], (struct amount){.weight = elapsed * NS_PER_SECOND});
    diff->counts_waits |= selection_has_waits(selection);
    diff->has_ranks |= run_has_ranks(selection->profile);
    diff->was_held_up[side] |= run_was_held_up(selection->profile);
    diff->rank_counts[side] = MAX(run_size_of(selection->profile).ranks, 1);
    diff->worker_counts[side] = run_worker_count(selection->profile);
    diff->run_count[side]++;
    diff->lacks_sample_counts |= !selection->sample_counts_known;
}

static bool is_on(const struct diff_row *row, enum side side) {
    return !amount_is_empty(row->self.sums[side].amount);
}

// An address names the same code only within one build. The spread of a sum between runs is taken
// at its widest, as if its parts moved together.
static void pool_unnamed_code(struct diff *diff) {
    for (size_t id = 0, count = diff->rows.count; id < count; id++) {
        struct diff_row row = diff->rows.items[id];
        uint32_t build = 1;
        if (!row.is_unnamed || !id_map_get(&diff->module_builds, row.module, &build) || build)
            continue;
        SCOPED_FREE char *name =
            string_format("[unnamed code in %s]", string_pool_get(&diff->strings, row.module));
        string_id pooled_name = string_pool_intern(&diff->strings, name);
        uint32_t pooled = find_or_add(
            diff, &(struct diff_row){pooled_name, pooled_name, row.module, .layer = row.layer});
        for (enum side side = SIDE_OLD; side <= SIDE_NEW; side++) {
            struct run_sums *sums = &diff->rows.items[pooled].self.sums[side];
            amount_add(&sums->amount, row.self.sums[side].amount);
            sums->run_squares =
                pow(sqrt(sums->run_squares) + sqrt(row.self.sums[side].run_squares), 2);
        }
        diff->rows.items[id].self = (struct diff_measure){0};
    }
}

static void join_rows(struct diff_row *old, struct diff_row *new) {
    new->self.sums[SIDE_OLD] = old->self.sums[SIDE_OLD];
    new->is_step |= old->is_step;
    old->self = (struct diff_measure){0};
}

struct likeness_group {
    uint32_t rows[2];
    uint32_t counts[2];
};

// Joins a function that only the old side has with one that only the new side has, where they are
// alike and neither has a rival. A library's function is never taken for one of the user's.
static void match_leftovers(struct diff *diff, enum likeness likeness) {
    SCOPED(id_map_deinit) struct id_map index = {0};
    SCOPED_VECTOR(struct likeness_group) groups = {0};
    for (uint32_t id = 0; id < diff->rows.count; id++) {
        const struct diff_row *row = &diff->rows.items[id];
        if (is_on(row, SIDE_OLD) == is_on(row, SIDE_NEW))
            continue;
        uint64_t key = hash_combine(hash_identity(row, likeness), row->layer);
        uint32_t at = groups.count;
        if (!id_map_get(&index, key, &at)) {
            id_map_set(&index, key, at);
            vector_resize(&groups, at + 1);
        }
        groups.items[at].rows[is_on(row, SIDE_NEW)] = id;
        groups.items[at].counts[is_on(row, SIDE_NEW)]++;
    }
    vector_for_each (group, &groups) {
        struct diff_row *old = &diff->rows.items[group->rows[SIDE_OLD]];
        struct diff_row *new = &diff->rows.items[group->rows[SIDE_NEW]];
        if (group->counts[SIDE_OLD] == 1 && group->counts[SIDE_NEW] == 1 &&
            are_alike(old, new, likeness))
            join_rows(old, new);
    }
}

struct leftover_region {
    string_id parent; // the function around it
    enum side side;
    struct diff_row *row;
};

static int compare_regions(const void *left, const void *right) {
    const struct leftover_region *a = left, *b = right;
    return COMPARE(a->parent, b->parent) ?: COMPARE(a->side, b->side) ?: COMPARE(a->row->line, b->row->line);
}

// An OpenMP region has its line in its name, and an edit above moves it. Where a function has lost
// as many regions as it has gained, they are the same ones.
static void match_moved_regions(struct diff *diff) {
    SCOPED_VECTOR(struct leftover_region) regions = {0};
    vector_for_each (row, &diff->rows) {
        const char *name = string_pool_get(&diff->strings, row->name);
        const char *suffix = strstr(name, OPENMP_REGION_SUFFIX ".");
        if (!suffix || is_on(row, SIDE_OLD) == is_on(row, SIDE_NEW))
            continue;
        SCOPED_FREE char *parent = string_copy_bytes(name, suffix - name);
        vector_push(&regions, (struct leftover_region){string_pool_intern(&diff->strings, parent),
                                                       is_on(row, SIDE_NEW), row});
    }
    vector_sort(&regions, compare_regions);
    for (size_t first = 0, end = 0; first < regions.count; first = end) {
        size_t old_count = 0;
        for (; end < regions.count && regions.items[end].parent == regions.items[first].parent;
             end++)
            old_count += regions.items[end].side == SIDE_OLD;
        for (size_t i = first; 2 * old_count == end - first && i < first + old_count; i++)
            join_rows(regions.items[i].row, regions.items[i + old_count].row);
    }
}

static int compare_changes(const void *left, const void *right) {
    const struct diff_row *a = left, *b = right;
    int order = COMPARE(fabs(diff_change(&b->self)), fabs(diff_change(&a->self)));
    order = order ? order : COMPARE(b->self.mean[SIDE_NEW], a->self.mean[SIDE_NEW]);
    return order ? order
                 : COMPARE(key_of_pair(a->signature, a->file), key_of_pair(b->signature, b->file));
}

// A program is also charged for the interrupts that fall while it runs, whoever caused them.
static bool is_machine_noise(const struct diff *diff, const struct diff_row *row) {
    const double largest_part_of_run = 0.1;
    return row->layer == LAYER_KERNEL && !diff_has_repeats(diff) &&
           fabs(diff_change(&row->self)) < largest_part_of_run * diff->total.mean[SIDE_OLD];
}

void diff_finish(struct diff *diff) {
    pool_unnamed_code(diff);
    for (enum likeness likeness = SAME_FILE; likeness < LIKENESS_COUNT; likeness++)
        match_leftovers(diff, likeness);
    match_moved_regions(diff);
    diff->t_limit =
        student_t_limit(0.05, diff->run_count[SIDE_OLD] + diff->run_count[SIDE_NEW] - 2);
    diff_judge(diff, &diff->total);
    diff_judge(diff, &diff->elapsed);
    size_t kept = 0;
    vector_for_each (row, &diff->rows) {
        if ((is_on(row, SIDE_OLD) || is_on(row, SIDE_NEW)) &&
            (row->is_step || diff->subject != DIFF_STEPS)) {
            diff_judge(diff, &row->self);
            if (is_machine_noise(diff, row))
                row->self.verdict = CHANGE_UNCLEAR;
            diff->rows.items[kept++] = *row;
        }
    }
    diff->rows.count = kept;
    vector_sort(&diff->rows, compare_changes);
}

void diff_deinit(struct diff *diff) {
    string_pool_deinit(&diff->strings);
    vector_deinit(&diff->rows);
    id_table_deinit(&diff->index);
    id_map_deinit(&diff->module_builds);
}
