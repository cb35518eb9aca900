#include "analysis/tables/rows.h"

#include "base/text.h"
#include "profile/model/ownership.h"

#include <math.h>

void rows_deinit(struct rows *rows) {
    vector_deinit(&rows->list);
    string_pool_deinit(&rows->names);
}

struct open_group {
    uint32_t group;
    struct amount total; // so far
};

void sum_by_group(const struct selection *selection, const uint32_t *group_of_frame,
                  size_t group_count, struct amount *self, struct amount *total) {
    SCOPED_FREE uint32_t *times_on_stack = NEW_ARRAY(uint32_t, group_count);
    SCOPED_VECTOR(struct open_group) open = {0};
    vector_push(&open, (struct open_group){NO_GROUP});
    for (struct view_walk walk = {0}; view_walk_next(selection, &walk);) {
        uint32_t group = group_of_frame[selection->nodes.items[walk.node].frame];
        if (group != NO_GROUP && walk.is_leaving) {
            struct amount below = open.items[--open.count].total;
            if (--times_on_stack[group] == 0)
                amount_add(&total[group], below);
            amount_add(&vector_last(&open)->total, below);
        } else if (group != NO_GROUP) {
            times_on_stack[group]++;
            vector_push(&open, (struct open_group){group});
        }
        struct open_group *innermost = vector_last(&open);
        if (!walk.is_leaving && innermost->group != NO_GROUP) {
            amount_add(&self[innermost->group], view_self(selection, walk.node));
            amount_add(&innermost->total, view_self(selection, walk.node));
        }
    }
}

struct amount amount_of_cost(const struct selection *selection, double weight) {
    struct amount whole = selection->total;
    if (!whole.samples || !(weight > 0) || !(whole.weight > 0))
        return (struct amount){.weight = weight};
    double fraction = weight / whole.weight;
    return (struct amount){weight, whole.weight_squares * fraction,
                           MAX(1, llround(whole.samples * fraction))};
}

struct grouper {
    const struct selection *selection;
    struct rows *rows;
    enum grouping grouping;
    struct id_map row_of_key;
    struct id_map places; // numbers each pair of file and line
};

static void grouper_deinit(struct grouper *grouper) {
    id_map_deinit(&grouper->row_of_key);
    id_map_deinit(&grouper->places);
}

// Python code has no binary: its module is its package, or the user's file.
static string_id name_python_module(struct string_pool *names, const char *file) {
    size_t length;
    const char *package = path_python_package(file, &length);
    if (package)
        return string_pool_intern_bytes(names, package, length);
    return string_pool_intern(names, path_is_python_standard_library(file) || !*file || *file == '~'
                                         ? "[Python standard library]"
                                         : path_base_name(file));
}

// Code without a file goes by its module, and a marker by its name.
static uint64_t describe_container(struct grouper *grouper, const struct frame *frame,
                                   struct row *row) {
    const struct profile *profile = grouper->selection->profile;
    const struct function *function = &profile->functions.items[frame->function];
    struct string_pool *names = &grouper->rows->names;
    const char *file = profile_string(profile, frame->file);
    string_id module_path = profile->modules.items[function->module].path, name;
    bool is_by_file = grouper->grouping == BY_FILE && *file;
    *row = (struct row){.layer = row->layer, .calls = UNKNOWN_COUNT};
    if (is_by_file) {
        row->file = frame->file;
        name = string_pool_intern(names, file);
    } else if (module_path) {
        row->module = function->module;
        name = string_pool_intern(names, path_base_name(profile_string(profile, module_path)));
    } else if (function_is_python(profile, function)) {
        name = name_python_module(names, file);
    } else {
        bool is_marker = function->language == LANGUAGE_MARKER;
        name = string_pool_intern(names, is_marker ? profile_string(profile, function->name)
                                                   : "[unknown]");
    }
    row->name = string_pool_get(names, name);
    return key_of_pair(name, is_by_file ? 0 : module_path);
}

static uint32_t row_of_frame(struct grouper *grouper, const struct frame *frame) {
    const struct selection *selection = grouper->selection;
    const struct function *function = &selection->profile->functions.items[frame->function];
    struct row row = {.calls = UNKNOWN_COUNT,
                      .name = selection_string(selection, function->name),
                      .function = frame->function,
                      .module = function->module,
                      .file = function->file,
                      .line = function->line,
                      .layer = selection->layers[frame->function]};
    uint64_t key = frame->function;
    if (grouper->grouping == BY_EXPRESSION && frame->expression) {
        row.file = frame->file;
        row.line = frame->line;
        row.id = frame->expression;
        key = frame->expression;
    } else if (grouper->grouping == BY_LINE || grouper->grouping == BY_EXPRESSION) {
        row.file = frame->file;
        row.line = frame->line;
        key = key_of_pair(frame->function,
                          id_map_number(&grouper->places, key_of_pair(frame->file, frame->line)));
    } else if (grouper->grouping != BY_FUNCTION) {
        key = describe_container(grouper, frame, &row);
    }
    uint32_t index = id_map_number(&grouper->row_of_key, key);
    if (index == grouper->rows->list.count)
        vector_push(&grouper->rows->list, row);
    else if (row.layer == LAYER_USER) // a binary of the user's holds library code too
        grouper->rows->list.items[index].layer = LAYER_USER;
    return index;
}

static void collect_from_view(struct grouper *grouper, bool own_only) {
    const struct selection *selection = grouper->selection;
    const struct profile *profile = selection->profile;
    SCOPED_FREE uint32_t *group_of_frame = NEW_ARRAY(uint32_t, profile->frames.count);
    memset(group_of_frame, 0xff, profile->frames.count * sizeof *group_of_frame);
    for (view_id id = 1; id < selection->nodes.count; id++) {
        uint32_t *group = &group_of_frame[selection->nodes.items[id].frame];
        // Compiled code's time is that of the expression which called it.
        if (grouper->grouping == BY_EXPRESSION &&
            profile->functions.items[view_function_id(selection, id)].language != LANGUAGE_PYTHON)
            continue;
        if (*group == NO_GROUP && (!own_only || view_layer(selection, id) == LAYER_USER))
            *group = row_of_frame(grouper, view_frame(selection, id));
    }
    size_t count = grouper->rows->list.count;
    SCOPED_FREE struct amount *self = NEW_ARRAY(struct amount, count);
    SCOPED_FREE struct amount *total = NEW_ARRAY(struct amount, count);
    sum_by_group(selection, group_of_frame, count, self, total);
    for (size_t i = 0; i < count; i++) {
        grouper->rows->list.items[i].self = self[i];
        grouper->rows->list.items[i].total = total[i];
    }
}

static bool is_cost_of(const struct selection *selection, const struct function_cost *cost) {
    return cost->function != 0 &&
           selection->profile->metrics.items[selection->metric].parts >> cost->metric & 1;
}

// Totals of several functions overlap in unknown ways, so only a function's row has one.
static void collect_from_costs(struct grouper *grouper) {
    const struct selection *selection = grouper->selection;
    vector_for_each (cost, &selection->profile->function_costs) {
        if (!is_cost_of(selection, cost))
            continue;
        const struct function *function = &selection->profile->functions.items[cost->function];
        struct frame frame = {.function = cost->function, .file = function->file};
        uint32_t index = row_of_frame(grouper, &frame);
        struct row *row = &grouper->rows->list.items[index];
        bool is_function = grouper->grouping == BY_FUNCTION;
        if (is_function || !isnan(cost->self))
            amount_add(&row->self, amount_of_cost(selection, cost->self));
        amount_add(&row->total, amount_of_cost(selection, is_function ? cost->total : NAN));
    }
}

static void add_call_counts(struct grouper *grouper) {
    const struct selection *selection = grouper->selection;
    vector_for_each (cost, &selection->profile->function_costs) {
        uint32_t index;
        if (cost->calls == UNKNOWN_COUNT ||
            !id_map_get(&grouper->row_of_key, cost->function, &index))
            continue;
        struct row *row = &grouper->rows->list.items[index];
        if (row->calls == UNKNOWN_COUNT || is_cost_of(selection, cost))
            row->calls = cost->calls;
    }
}

static void collect_code(const struct selection *selection, enum grouping grouping,
                         struct rows *rows) {
    SCOPED(grouper_deinit) struct grouper grouper = {selection, rows, grouping};
    if (selection->is_estimated)
        collect_from_costs(&grouper);
    else
        collect_from_view(&grouper, false);
    // Calls are counted over the whole run.
    if (grouping == BY_FUNCTION && !filters_narrow(selection->filters))
        add_call_counts(&grouper);
}

void rows_of_functions(const struct selection *selection, struct rows *rows) {
    collect_code(selection, BY_FUNCTION, rows);
}

void rows_of_own_lines(const struct selection *selection, struct rows *rows) {
    SCOPED(grouper_deinit) struct grouper grouper = {selection, rows, BY_LINE};
    if (!selection->is_estimated)
        collect_from_view(&grouper, true);
}

void rows_of_own_functions(const struct selection *selection, struct rows *rows) {
    SCOPED(grouper_deinit) struct grouper grouper = {selection, rows, BY_FUNCTION};
    if (!selection->is_estimated)
        collect_from_view(&grouper, true);
}

static void add_sum(const struct track_sum *sum, void *amount) {
    amount_add(amount, sum->amount);
}

static struct error *collect_tracks(struct selection *selection, enum grouping grouping,
                                    struct rows *rows) {
    const struct profile *profile = selection->profile;
    SCOPED(id_map_deinit) struct id_map row_of_id = {0};
    for (track_id id = 0; id < profile->tracks.count; id++) {
        const struct track *track = &profile->tracks.items[id];
        struct amount amount = {0};
        TRY(selection_visit_sums(selection, id, add_sum, &amount));
        if (amount_is_empty(amount))
            continue;
        string_id process_name = profile->processes.items[track->process].name;
        bool is_by_thread = grouping == BY_THREAD;
        struct row row = {.calls = UNKNOWN_COUNT,
                          .name = profile_string(
                              profile, is_by_thread && track->name ? track->name : process_name),
                          .id = is_by_thread ? id : track->process};
        uint32_t index = id_map_number(&row_of_id, row.id);
        if (index == rows->list.count)
            vector_push(&rows->list, row);
        amount_add(&rows->list.items[index].self, amount);
        amount_add(&rows->list.items[index].total, amount);
    }
    return NULL;
}

struct error *rows_of_programs(struct selection *selection, struct rows *rows) {
    SCOPED_ROWS processes = {0};
    TRY(collect_tracks(selection, BY_PROCESS, &processes));
    SCOPED(id_map_deinit) struct id_map row_of_name = {0};
    vector_for_each (process, &processes.list) {
        uint32_t index =
            id_map_number(&row_of_name, selection->profile->processes.items[process->id].name);
        if (index == rows->list.count)
            vector_push(&rows->list, (struct row){.calls = UNKNOWN_COUNT, .name = process->name});
        amount_add(&rows->list.items[index].self, process->self);
        amount_add(&rows->list.items[index].total, process->self);
    }
    return NULL;
}

struct span_counts {
    const struct profile *profile;
    int64_t *of_function;
};

// A kernel's launch counts for its operator's type as well.
static void count_span(const struct span *span, UNUSED uint32_t index, UNUSED int64_t self_ns,
                       void *context) {
    const struct span_counts *counts = context;
    const struct profile *profile = counts->profile;
    node_id node = span->node;
    do {
        counts->of_function[profile_node_frame(profile, node)->function]++;
        node = profile->nodes.items[node].parent;
    } while (span->parent == NO_SPAN &&
             profile_node_function(profile, node)->language == LANGUAGE_DEVICE);
}

// Under filters the whole run's counts do not hold, but a trace has each call.
static struct error *count_selected_calls(struct selection *selection, struct rows *rows) {
    const struct profile *profile = selection->profile;
    SCOPED_FREE int64_t *counts = NEW_ARRAY(int64_t, profile->functions.count);
    SCOPED_FREE bool *is_counted = NEW_ARRAY(bool, profile->functions.count);
    vector_for_each (cost, &profile->function_costs)
        is_counted[cost->function] |= cost->calls != UNKNOWN_COUNT;
    for (track_id track = 0; track < profile->tracks.count; track++)
        TRY(selection_visit_spans(selection, track, count_span,
                                  &(struct span_counts){profile, counts}));
    vector_for_each (row, &rows->list)
        if (is_counted[row->function] && counts[row->function])
            row->calls = counts[row->function];
    return NULL;
}

struct error *rows_collect(struct selection *selection, enum grouping grouping, struct rows *rows) {
    bool is_of_tracks = grouping == BY_THREAD || grouping == BY_PROCESS;
    if (selection->is_estimated && (is_of_tracks || grouping == BY_LINE))
        return error_create("this profile has numbers only for whole functions: use --by "
                            "function, file or module");
    if (grouping == BY_EXPRESSION && selection->profile->expressions.count == 1)
        return error_create("this profile has no expressions, which only a recording of Python "
                            "gives: use --by line");
    if (is_of_tracks)
        return collect_tracks(selection, grouping, rows);
    collect_code(selection, grouping, rows);
    if (grouping == BY_FUNCTION && filters_narrow(selection->filters) && !selection->is_estimated &&
        selection->profile->function_costs.count)
        return count_selected_calls(selection, rows);
    return NULL;
}

static int compare_weights(struct amount a, struct amount b) {
    return COMPARE(isnan(b.weight) ? -1 : fabs(b.weight), isnan(a.weight) ? -1 : fabs(a.weight));
}

static int compare_rows(const void *left, const void *right, void *order) {
    const struct row *a = left, *b = right;
    int by_self = compare_weights(a->self, b->self), by_total = compare_weights(a->total, b->total);
    if (*(enum row_order *)order == ORDER_TOTAL && by_total)
        return by_total;
    if (by_self || by_total)
        return by_self ? by_self : by_total;
    // Of callers that only pass their time on, the outermost was met first.
    int by_name = *(enum row_order *)order == ORDER_TOTAL ? 0 : strcmp(a->name, b->name);
    if (by_name || a->function != b->function)
        return by_name ? by_name : COMPARE(a->function, b->function);
    return a->line != b->line ? COMPARE(a->line, b->line) : COMPARE(a->id, b->id);
}

void rows_sort(struct rows *rows, enum row_order order) {
    if (rows->list.count)
        qsort_r(rows->list.items, rows->list.count, sizeof(struct row), compare_rows, &order);
}
