#include "findings/summary.h"

#include "analysis/run/whole_run.h"
#include "analysis/select/names.h"
#include "analysis/tables/steps.h"
#include "base/launcher.h"
#include "base/text.h"
#include "profile/model/facts.h"
#include "profile/model/roles.h"

#include <math.h>

enum { LINES_BELOW_FINDINGS = 3, MOST_FUNCTIONS_OF_WRAPPER = 3 };
// Of the time that the user can do something about.
#define ENOUGH_LISTED_FRACTION 0.5
#define SMALLEST_LINE_PCT 1.0
#define SMALLEST_PCT_FOR_MINE 20.0

void summary_deinit(struct summary *summary) {
    rows_deinit(&summary->programs);
    rows_deinit(&summary->lines);
    rows_deinit(&summary->steps);
    rows_deinit(&summary->functions);
    vector_deinit(&summary->counts);
    free(summary->name_for_mine);
    memory_story_deinit(&summary->memory);
    trust_deinit(&summary->trust);
    findings_deinit(&summary->findings);
    findings_deinit(&summary->listed);
    vector_deinit(&summary->devices);
}

static void keep_top(const struct selection *selection, struct rows *rows, size_t most,
                     double smallest_pct) {
    rows_sort(rows, ORDER_SELF);
    size_t count = 0;
    while (count < MIN(rows->list.count, most) && rows->list.items[count].self.weight != 0 &&
           fabs(share_of(selection, rows->list.items[count].self).pct) >= smallest_pct)
        count++;
    rows->list.count = count;
}

// A script or a build runs several programs, and which is slow is the first thing to know.
static struct error *choose_programs(struct summary *summary) {
    enum { MOST_PROCESSES = 1000 };
    struct selection *selection = summary->selection;
    size_t process_count = selection->profile->processes.count;
    if (process_count < 2 || process_count > MOST_PROCESSES || selection->is_estimated ||
        selection_has_waits(selection) || summary->devices.count)
        return NULL;
    TRY(rows_of_programs(selection, &summary->programs));
    keep_top(selection, &summary->programs, SUMMARY_ROW_COUNT, SMALLEST_LINE_PCT);
    if (summary->programs.list.count == 1)
        summary->programs.list.count = 0;
    return NULL;
}

static struct error *add_up_counters(struct summary *summary) {
    const struct selection *selection = summary->selection;
    struct profile *profile = selection->profile;
    if (!profile_is_recording(profile) || !selection_is_time(selection) ||
        filters_narrow(selection->filters))
        return NULL;
    for (metric_id id = 0; id < profile->metrics.count; id++) {
        if (!(KIND(profile->metrics.items[id].kind) & KINDS_OF_EVENTS))
            continue;
        SCOPED_FREE struct amount *amounts = NEW_ARRAY(struct amount, profile->nodes.count);
        TRY(profile_read_node_sums(profile, id, amounts));
        struct counter_total count = {profile_string(profile, profile->metrics.items[id].name)};
        for (node_id node = 0; node < profile->nodes.count; node++)
            count.total += amounts[node].weight;
        vector_push(&summary->counts, count);
    }
    return NULL;
}

static enum unseen_waiting find_unseen_waiting(const struct profile *profile) {
    if (!profile_is_recording(profile) || run_has_waits(profile))
        return UNSEEN_WAITING_NONE;
    if (run_mostly_waited(profile))
        return UNSEEN_WAITING_OF_PROGRAM;
    return run_workers_mostly_waited(profile) ? UNSEEN_WAITING_OF_WORKERS : UNSEEN_WAITING_NONE;
}

static void choose_rows(struct summary *summary, size_t most_lines) {
    const struct selection *selection = summary->selection;
    rows_of_own_lines(selection, &summary->lines);
    rows_of_functions(selection, &summary->functions);
    keep_top(selection, &summary->lines, most_lines, SMALLEST_LINE_PCT);
    keep_top(selection, &summary->functions, SUMMARY_ROW_COUNT, 0);
    if (!summary->lines.list.count && !selection->is_estimated && !summary->devices.count)
        rows_of_steps(selection, &summary->steps);
    keep_top(selection, &summary->steps, summary->steps.list.count > 1 ? SUMMARY_ROW_COUNT : 0, 0);
}

static struct close_ranks find_close_rows(const struct summary *summary) {
    const struct rows *rows = summary->lines.list.count > 1 ? &summary->lines : &summary->functions;
    struct amount amounts[SUMMARY_ROW_COUNT] = {0};
    for (size_t i = 0; i < rows->list.count; i++)
        amounts[i] = rows->list.items[i].self;
    return find_close_ranks(summary->selection, amounts, rows->list.count);
}

// The place of the first finding in the user's code, else of the slowest own line.
static const char *choose_source(const struct summary *summary) {
    enum { LONGEST_NAME_TO_TYPE = 40 };
    const struct selection *selection = summary->selection;
    const struct finding *finding = summary->lists_findings ? summary->listed.list.items : NULL;
    const struct row *line = summary->lines.list.count ? summary->lines.list.items : NULL;
    bool is_placed = finding && finding->line && selection->layers[finding->function] == LAYER_USER;
    if (!line || !line->line || *selection_string(selection, line->file) == '<')
        return NULL;
    function_id function = is_placed ? finding->function : line->function;
    const char *name = name_of_function(selection->profile, function);
    if (strlen(name) <= LONGEST_NAME_TO_TYPE && !strchr(name, '<'))
        return name;
    return path_base_name(selection_string(selection, is_placed ? finding->file : line->file));
}

// The package or binary with the largest total, other than the system's and the interpreter's.
static struct error *choose_name_for_mine(struct summary *summary) {
    struct selection *selection = summary->selection;
    const struct profile *profile = selection->profile;
    if (memchr(selection->layers, LAYER_USER, profile->functions.count) || summary->devices.count)
        return NULL;
    SCOPED_FREE bool *is_system = NEW_ARRAY(bool, profile->modules.count);
    for (function_id id = 1; id < profile->functions.count; id++)
        is_system[profile->functions.items[id].module] |=
            function_roles(profile, id) & (ROLE_LIBC | ROLE_LOADER);
    SCOPED_FREE size_t *function_counts = NEW_ARRAY(size_t, profile->modules.count);
    vector_for_each (function, &profile->functions)
        function_counts[function->module]++;
    SCOPED_ROWS modules = {0};
    TRY(rows_collect(selection, BY_MODULE, &modules));
    rows_sort(&modules, ORDER_TOTAL);
    vector_for_each (row, &modules.list) {
        bool is_library = row->layer == LAYER_PYTHON_LIBRARY || row->layer == LAYER_NATIVE_LIBRARY;
        // Such as lmp, whose main only calls liblammps.
        bool is_wrapper = row->module &&
                          function_counts[row->module] <= MOST_FUNCTIONS_OF_WRAPPER &&
                          share_of(selection, row->self).pct < SMALLEST_LINE_PCT;
        if (is_library && !is_wrapper && !strchr("[<", *row->name) &&
            program_kind_of(row->name) != PROGRAM_WRAPPER &&
            !(row->module && is_system[row->module])) {
            if (share_of(selection, row->total).pct >= SMALLEST_PCT_FOR_MINE)
                summary->name_for_mine = string_copy(row->name);
            break;
        }
    }
    return NULL;
}

static void choose_lists(struct summary *summary, bool must_fit_screen) {
    double listed_pct = 0, aside_pct = 0;
    vector_for_each (finding, &summary->findings.list) {
        aside_pct += finding->is_aside ? finding->share.pct : 0;
        if (finding->is_aside || summary->listed.list.count == SUMMARY_ROW_COUNT)
            continue;
        vector_push(&summary->listed.list, *finding);
        summary->lists_findings |= *finding->advice || *finding->evidence || *finding->source;
        listed_pct +=
            finding->overlaps || !(*finding->advice || *finding->source) ? 0 : finding->share.pct;
    }
    bool says_enough = must_fit_screen && summary->lists_findings &&
                       listed_pct >= ENOUGH_LISTED_FRACTION * (100 - aside_pct);
    choose_rows(summary, must_fit_screen && summary->lists_findings ? LINES_BELOW_FINDINGS
                                                                    : SUMMARY_ROW_COUNT);
    double own_pct = 0;
    vector_for_each (row, &summary->lines.list)
        own_pct += share_of(summary->selection, row->self).pct;
    summary->lists_lines = !must_fit_screen || (!says_enough && own_pct > listed_pct + aside_pct);
    summary->lists_functions = !says_enough;
}

struct error *summary_decide(struct selection *selection, double wanted_points,
                             bool must_fit_screen, struct summary *summary) {
    summary->selection = selection;
    TRY(trust_assess(selection, wanted_points, &summary->trust));
    TRY(findings_collect(selection, &summary->findings));
    TRY(devices_measure(selection, &summary->devices));
    if (selection_has_waits(selection))
        TRY(state_times_measure(selection, &summary->states));
    choose_lists(summary, must_fit_screen);
    summary->close_rows = find_close_rows(summary);
    summary->unseen_waiting = find_unseen_waiting(selection->profile);
    summary->source_to_open = choose_source(summary);
    if (memory_matters(selection))
        TRY(memory_story_begin(selection, &summary->memory));
    TRY(choose_programs(summary));
    TRY(choose_name_for_mine(summary));
    return add_up_counters(summary);
}
