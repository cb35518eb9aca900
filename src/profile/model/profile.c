#include "profile/model/profile.h"

#include "base/text.h"
#include "profile/model/data.h"

#include <assert.h>
#include <math.h>

// An index learns of entries only when it is next searched, so a profile that is opened and never
// added to pays for none.
struct profile_indexes {
    struct id_table modules, functions, expressions, transfers, frames, regions, edges,
        function_costs, notes;
    struct id_map nodes;
    size_t indexed_node_count;
};

struct profile *profile_create(void) {
    struct profile *profile = NEW(struct profile);
    profile->has_stacks = true;
    profile->indexes = NEW(struct profile_indexes);
    profile->indexes->indexed_node_count = 1;
    profile->known_roles = NEW(__typeof__(*profile->known_roles));
    profile->data = NEW(struct profile_data);
    vector_resize(&profile->modules, 1);
    vector_resize(&profile->functions, 1);
    vector_resize(&profile->expressions, 1);
    vector_resize(&profile->transfers, 1);
    vector_resize(&profile->frames, 1);
    vector_resize(&profile->nodes, 1);
    vector_push(&profile->regions, (struct region){.entries = UNKNOWN_COUNT});
    return profile;
}

static void indexes_destroy(struct profile_indexes *indexes) {
    id_table_deinit(&indexes->modules);
    id_table_deinit(&indexes->functions);
    id_table_deinit(&indexes->expressions);
    id_table_deinit(&indexes->transfers);
    id_table_deinit(&indexes->frames);
    id_table_deinit(&indexes->regions);
    id_table_deinit(&indexes->edges);
    id_table_deinit(&indexes->function_costs);
    id_table_deinit(&indexes->notes);
    id_map_deinit(&indexes->nodes);
    free(indexes);
}

// clang-format off
#define EVERY_VECTOR(X) \
    X(modules) X(functions) X(operands) X(expressions) X(transfers) X(frames) X(nodes) \
    X(processes) X(tracks) X(metrics) X(regions) X(edges) X(function_costs) X(facts) X(notes) \
    X(inputs) X(source_files) X(gauge_readings) X(machine_code) X(instruction_lines)
// clang-format on

void profile_destroy(struct profile *profile) {
    if (!profile)
        return;
    if (!profile->is_snapshot)
        profile_data_destroy(profile->data);
    indexes_destroy(profile->indexes);
    vector_deinit(profile->known_roles);
    free(profile->known_roles);
    string_pool_deinit(&profile->strings);
#define DEINIT(vector) vector_deinit(&profile->vector);
    EVERY_VECTOR(DEINIT)
    free(profile);
}

struct profile *profile_snapshot(const struct profile *profile) {
    struct profile *copy = NEW(struct profile);
    *copy = *profile;
    copy->is_snapshot = true;
    copy->indexes = NEW(struct profile_indexes);
    copy->indexes->indexed_node_count = 1;
    copy->indexes->functions = id_table_copy(&profile->indexes->functions);
    copy->indexes->frames = id_table_copy(&profile->indexes->frames);
    copy->known_roles = NEW(__typeof__(*copy->known_roles));
    vector_copy(copy->known_roles, profile->known_roles);
    copy->strings = string_pool_borrow(&profile->strings);
#define COPY(vector) vector_copy(&copy->vector, &profile->vector);
    EVERY_VECTOR(COPY)
    return copy;
}

// What identifies an entry, packed into words.
struct identity {
    uint64_t first, second, third;
};

static inline uint64_t identity_hash(struct identity identity) {
    return hash_u64(hash_u64(hash_u64(identity.first) + identity.second) + identity.third);
}

static inline bool identity_equals(struct identity a, struct identity b) {
    return a.first == b.first && a.second == b.second && a.third == b.third;
}

// Defines find_or_add_NAME(), which sets *id and returns whether the entry was there already.
#define DEFINE_FIND_OR_ADD(name, vector)                                                           \
    static bool find_or_add_##name(struct profile *profile, const struct name *entry,              \
                                   uint32_t *id) {                                                 \
        struct id_table *index = &profile->indexes->vector;                                        \
        for (size_t i = index->count; i < profile->vector.count; i++)                              \
            id_table_add(index, identity_hash(name##_identity(&profile->vector.items[i])), i);     \
        struct identity wanted = name##_identity(entry);                                           \
        struct id_search search = id_table_search(index, identity_hash(wanted));                   \
        while (id_search_next(&search, id))                                                        \
            if (identity_equals(name##_identity(&profile->vector.items[*id]), wanted))             \
                return true;                                                                       \
        *id = profile->vector.count;                                                               \
        vector_push(&profile->vector, *entry);                                                     \
        return false;                                                                              \
    }

static inline struct identity module_identity(const struct module *module) {
    return (struct identity){key_of_pair(module->path, module->build_id), module->size_bytes,
                             module->mtime_ns};
}

static inline struct identity function_identity(const struct function *function) {
    return (struct identity){key_of_pair(function->name, function->signature),
                             key_of_pair(function->module, function->file),
                             key_of_pair(function->line, function->language)};
}

static inline struct identity expression_identity(const struct expression *expression) {
    uint32_t columns = (uint32_t)expression->column << 16 | expression->end_column;
    return (struct identity){key_of_pair(expression->function, columns),
                             key_of_pair(expression->line, expression->end_line),
                             key_of_pair(expression->operation, expression->symbol)};
}

static inline struct identity transfer_identity(const struct transfer *transfer) {
    return (struct identity){transfer->file, transfer->bytes, transfer->is_write};
}

static inline struct identity frame_identity(const struct frame *frame) {
    uint32_t kind = (uint32_t)frame->inline_depth << 1 | frame->caller_guessed;
    // No frame has both an address and an expression, and libc's addresses fit in 32 bits.
    return (struct identity){frame->address + key_of_pair(frame->transfer, frame->expression),
                             key_of_pair(frame->function, frame->file),
                             key_of_pair(frame->line, kind)};
}

static inline struct identity region_identity(const struct region *region) {
    return (struct identity){region->parent, region->name};
}

static inline struct identity edge_identity(const struct edge *edge) {
    return (struct identity){edge->caller, edge->callee, edge->metric};
}

static inline struct identity function_cost_identity(const struct function_cost *cost) {
    return (struct identity){cost->function, cost->metric};
}

static inline struct identity note_identity(const struct note *note) {
    return (struct identity){note->kind, note->message};
}

DEFINE_FIND_OR_ADD(module, modules)
DEFINE_FIND_OR_ADD(function, functions)
DEFINE_FIND_OR_ADD(expression, expressions)
DEFINE_FIND_OR_ADD(transfer, transfers)
DEFINE_FIND_OR_ADD(frame, frames)
DEFINE_FIND_OR_ADD(region, regions)
DEFINE_FIND_OR_ADD(edge, edges)
DEFINE_FIND_OR_ADD(function_cost, function_costs)
DEFINE_FIND_OR_ADD(note, notes)

module_id profile_intern_module(struct profile *profile, struct module module) {
    module_id id;
    find_or_add_module(profile, &module, &id);
    return id;
}

function_id profile_intern_function(struct profile *profile, struct function function) {
    if (!function.signature)
        function.signature = function.name;
    function_id id;
    if (find_or_add_function(profile, &function, &id))
        profile->functions.items[id].flags |= function.flags;
    return id;
}

expression_id profile_intern_expression(struct profile *profile, struct expression expression) {
    expression.first_operand = expression.operand_count = expression.reading_count = 0;
    expression_id id;
    find_or_add_expression(profile, &expression, &id);
    return id;
}

void profile_offer_operands(struct profile *profile, expression_id id,
                            const struct operand *operands, size_t count, uint32_t reading_count) {
    struct expression *expression = &profile->expressions.items[id];
    if (!count || reading_count <= expression->reading_count)
        return;
    if (count > expression->operand_count) {
        expression->first_operand = profile->operands.count;
        vector_resize(&profile->operands, profile->operands.count + count);
    }
    memcpy(&profile->operands.items[expression->first_operand], operands, count * sizeof *operands);
    expression->operand_count = count;
    expression->reading_count = reading_count;
}

static expression_id copy_expression(struct profile *to, const struct profile *from,
                                     expression_id id, function_id function) {
    if (!id)
        return 0;
    struct expression expression = from->expressions.items[id];
    struct operand operands[MAX_OPERANDS];
    for (size_t i = 0; i < expression.operand_count; i++) {
        struct operand *operand = &operands[i];
        *operand = profile_operands(from, &expression)[i];
        operand->type = profile_intern(to, profile_string(from, operand->type));
        operand->item_type = profile_intern(to, profile_string(from, operand->item_type));
        operand->name = profile_intern(to, profile_string(from, operand->name));
    }
    expression.function = function;
    expression.symbol = profile_intern(to, profile_string(from, expression.symbol));
    id = profile_intern_expression(to, expression);
    profile_offer_operands(to, id, operands, expression.operand_count, expression.reading_count);
    return id;
}

transfer_id profile_intern_transfer(struct profile *profile, struct transfer transfer) {
    transfer_id id;
    find_or_add_transfer(profile, &transfer, &id);
    return id;
}

void profile_copy_frame_details(struct profile *to, const struct profile *from,
                                struct frame *frame) {
    frame->expression = copy_expression(to, from, frame->expression, frame->function);
    if (!frame->transfer)
        return;
    struct transfer transfer = from->transfers.items[frame->transfer];
    transfer.file = profile_intern(to, profile_string(from, transfer.file));
    frame->transfer = profile_intern_transfer(to, transfer);
}

frame_id profile_intern_frame(struct profile *profile, struct frame frame) {
    if (!frame.file)
        frame.file = profile->functions.items[frame.function].file;
    frame_id id;
    find_or_add_frame(profile, &frame, &id);
    return id;
}

// A new stack adds a run of nodes, each the child of the one before. Those are found by looking at
// the parent's neighbour, so only the first of each run needs the index and its cache miss.
void profile_drop_node_index(struct profile *profile) {
    id_map_deinit(&profile->indexes->nodes);
    profile->indexes->indexed_node_count = 1;
}

node_id profile_intern_node(struct profile *profile, node_id parent, frame_id frame) {
    const struct node *nodes = profile->nodes.items;
    node_id id = parent + 1, count = profile->nodes.count;
    if (id < count && nodes[id].parent == parent && nodes[id].frame == frame)
        return id;
    if (id < count) {
        struct profile_indexes *indexes = profile->indexes;
        for (node_id i = indexes->indexed_node_count; i < count; i++)
            if (nodes[i].parent + 1 != i)
                id_map_set(&indexes->nodes, key_of_pair(nodes[i].parent, nodes[i].frame), i);
        indexes->indexed_node_count = count;
        if (id_map_get(&indexes->nodes, key_of_pair(parent, frame), &id))
            return id;
    }
    vector_push(&profile->nodes, (struct node){.parent = parent, .frame = frame});
    return count;
}

static int64_t add_counts(int64_t a, int64_t b) {
    if (a < 0 || b < 0)
        return MAX(a, b);
    return a > INT64_MAX - b ? INT64_MAX : a + b;
}

static double add_costs(double a, double b) {
    if (isnan(a))
        return b;
    return isnan(b) ? a : a + b;
}

region_id profile_intern_region(struct profile *profile, struct region region) {
    region_id id;
    if (find_or_add_region(profile, &region, &id)) {
        struct region *known = &profile->regions.items[id];
        known->entries = add_counts(known->entries, region.entries);
    }
    return id;
}

frame_id profile_intern_marker(struct profile *profile, const char *marker) {
    struct function function = {.name = profile_intern(profile, marker),
                                .language = LANGUAGE_MARKER};
    struct frame frame = {.function = profile_intern_function(profile, function)};
    return profile_intern_frame(profile, frame);
}

node_id profile_marker_under(struct profile *profile, node_id parent, const char *marker) {
    return profile_intern_node(profile, parent, profile_intern_marker(profile, marker));
}

process_id profile_add_process(struct profile *profile, struct process process) {
    vector_push(&profile->processes, process);
    return profile->processes.count - 1;
}

track_id profile_add_track(struct profile *profile, struct track track) {
    vector_push(&profile->tracks, track);
    vector_resize(&profile->data->tracks, profile->tracks.count);
    return profile->tracks.count - 1;
}

metric_id profile_add_metric(struct profile *profile, struct metric metric) {
    assert(profile->metrics.count < MAX_METRICS);
    if (!metric.parts)
        metric.parts = UINT64_C(1) << profile->metrics.count;
    metric_classify(&profile->strings, &metric);
    vector_push(&profile->metrics, metric);
    return profile->metrics.count - 1;
}

metric_id profile_intern_metric(struct profile *profile, enum metric_kind kind,
                                bool sample_counts_known) {
    metric_id id;
    if (profile_find_named_metric(profile, metric_kind_name(kind), &id))
        return id;
    return profile_add_metric(profile,
                              (struct metric){profile_intern(profile, metric_kind_name(kind)),
                                              profile_intern(profile, metric_kind_unit_name(kind)),
                                              sample_counts_known});
}

bool profile_find_metric(const struct profile *profile, enum metric_kind kind, metric_id *metric) {
    for (metric_id id = 0; id < profile->metrics.count; id++) {
        if (profile->metrics.items[id].kind == kind) {
            *metric = id;
            return true;
        }
    }
    return false;
}

bool profile_find_named_metric(const struct profile *profile, const char *name, metric_id *metric) {
    for (metric_id id = 0; id < profile->metrics.count; id++) {
        if (string_equals(profile_string(profile, profile->metrics.items[id].name), name)) {
            *metric = id;
            return true;
        }
    }
    return false;
}

void profile_add_edge(struct profile *profile, struct edge edge) {
    uint32_t id;
    if (find_or_add_edge(profile, &edge, &id)) {
        struct edge *known = &profile->edges.items[id];
        known->calls = add_counts(known->calls, edge.calls);
        known->cost = add_costs(known->cost, edge.cost);
    }
}

void profile_add_function_cost(struct profile *profile, struct function_cost cost) {
    uint32_t id;
    if (find_or_add_function_cost(profile, &cost, &id)) {
        struct function_cost *known = &profile->function_costs.items[id];
        known->calls = add_counts(known->calls, cost.calls);
        known->self = add_costs(known->self, cost.self);
        known->total = add_costs(known->total, cost.total);
    }
}

void profile_copy_note(struct profile *profile, const char *kind, const char *message) {
    struct note note = {.kind = profile_intern(profile, kind)};
    note.message = profile_intern(profile, message);
    uint32_t id;
    find_or_add_note(profile, &note, &id);
}
