// The host's records: calls, and what was launched during them. A record belongs to the call of its
// thread that was under way at its time. The offsets are those of CANN's prof_common.h.
#include "formats/io/scan.h"
#include "formats/msprof_raw/parts.h"

#include <inttypes.h>

enum { HOST_MAGIC = 0x5a5a, CALL_BYTES = 40, COMPACT_BYTES = 64, ADDITIONAL_BYTES = 256 };

struct host_reader {
    struct capture *capture;
    const struct raw_clock *clock;
    struct id_map name_of_hash, name_of_type;
    struct id_map open_events;
    struct id_map operator_of_call;
    struct id_map launch_at; // by thread and time, for copies alone
    bool has_wide_stream_ids;
    bool ran_a_model;
};

static void host_reader_deinit(struct host_reader *reader) {
    id_map_deinit(&reader->name_of_hash);
    id_map_deinit(&reader->name_of_type);
    id_map_deinit(&reader->open_events);
    id_map_deinit(&reader->operator_of_call);
    id_map_deinit(&reader->launch_at);
}

// `HASH:TEXT`, or `LEVEL_TYPE:TEXT`
static void visit_name(struct cursor line, void *context) {
    struct host_reader *reader = context;
    const char *at = cursor_string(&line);
    uint64_t key, type;
    bool is_sound = scan_unsigned(&at, &key), is_type = is_sound && scan_words(&at, "_");
    if (!is_sound || (is_type && !scan_unsigned(&at, &type)) || !scan_words(&at, ":")) {
        reader->capture->losses[LOSS_DAMAGED] += *at != '\0';
        return;
    }
    id_map_set(is_type ? &reader->name_of_type : &reader->name_of_hash,
               is_type ? key_of_pair(key, type) : key,
               string_pool_intern_bytes(&reader->capture->strings, at, strcspn(at, "\r")));
}

static string_id look_up(struct host_reader *reader, struct id_map *names, uint64_t key,
                         uint64_t number) {
    string_id name;
    if (!id_map_get(names, key, &name)) {
        SCOPED_FREE char *digits = string_format("%" PRIu64, number);
        id_map_set(names, key, name = string_pool_intern(&reader->capture->strings, digits));
        reader->capture->losses[LOSS_UNNAMED]++;
    }
    return name;
}

static string_id hashed_name(struct host_reader *reader, uint64_t hash) {
    return hash ? look_up(reader, &reader->name_of_hash, hash, hash) : 0;
}

static string_id type_name(struct host_reader *reader, uint16_t level, uint32_t type) {
    return look_up(reader, &reader->name_of_type, key_of_pair(level, type), type);
}

// A call comes whole, or as two events whose end is all ones.
static void visit_call(struct cursor record, void *context) {
    struct host_reader *reader = context;
    struct capture *capture = reader->capture;
    uint64_t end = FIELD(u64, record, 24);
    struct cann_call call = {.start_ns = raw_time_ns(reader->clock, FIELD(u64, record, 16)),
                             .end_ns = raw_time_ns(reader->clock, end),
                             .thread = FIELD(u32, record, 8),
                             .item = hashed_name(reader, FIELD(u64, record, 32)),
                             .level = FIELD(u16, record, 2)};
    call.type = type_name(reader, call.level, FIELD(u32, record, 4));
    reader->ran_a_model |= call.level == LEVEL_MODEL;
    if (end == UINT64_MAX) {
        uint64_t key = hash_combine(hash_combine(hash_u64(FIELD(u64, record, 0)), call.item),
                                    FIELD(u64, record, 8));
        uint32_t begun;
        if (id_map_get(&reader->open_events, key, &begun) &&
            capture->calls.items[begun].end_ns == INT64_MIN) {
            capture->calls.items[begun].end_ns = call.start_ns;
            return;
        }
        id_map_set(&reader->open_events, key, capture->calls.count);
        call.end_ns = INT64_MIN;
    }
    vector_push(&capture->calls, call);
}

static int compare_calls(const void *left, const void *right) {
    const struct cann_call *a = left, *b = right;
    if (a->thread != b->thread || a->level != b->level)
        return COMPARE(key_of_pair(a->thread, a->level), key_of_pair(b->thread, b->level));
    return COMPARE(a->start_ns, b->start_ns);
}

static void index_calls(struct capture *capture) {
    size_t kept = 0;
    vector_for_each (call, &capture->calls)
        if (call->end_ns >= call->start_ns)
            capture->calls.items[kept++] = *call;
    capture->losses[LOSS_UNPAIRED] += capture->calls.count - kept;
    capture->calls.count = kept;
    vector_sort(&capture->calls, compare_calls);
}

static int64_t record_time_ns(const struct host_reader *reader, struct cursor record) {
    return raw_time_ns(reader->clock, FIELD(u64, record, 16));
}

// Calls of one level seldom nest, so only a few are looked at before the last that began in time.
static uint32_t call_around(const struct host_reader *reader, struct cursor record,
                            enum cann_level level) {
    enum { MOST_CALLS_INSIDE = 8 };
    const struct cann_call *calls = reader->capture->calls.items;
    int64_t time_ns = record_time_ns(reader, record);
    struct cann_call latest = {time_ns - 1, .thread = FIELD(u32, record, 8), .level = level};
    size_t low =
        vector_count_leading(call, &reader->capture->calls, compare_calls(call, &latest) <= 0);
    for (size_t i = low; i && low - i < MOST_CALLS_INSIDE; i--) {
        const struct cann_call *call = &calls[i - 1];
        if (call->thread == latest.thread && call->level == level && call->end_ns >= time_ns)
            return i - 1;
    }
    return NO_INDEX;
}

static uint32_t operator_of_call(struct host_reader *reader, uint32_t call) {
    struct capture *capture = reader->capture;
    uint32_t index;
    if (!id_map_get(&reader->operator_of_call, call, &index)) {
        id_map_set(&reader->operator_of_call, call, index = capture->operators.count);
        vector_push(
            &capture->operators,
            (struct cann_operator){call, capture->calls.items[call].item, .collective = NO_INDEX});
    }
    return index;
}

// NULL, and counted, if the record lies in no node-level call.
static struct cann_operator *operator_around(struct host_reader *reader, struct cursor record) {
    uint32_t call = call_around(reader, record, LEVEL_NODE);
    if (call == NO_INDEX) {
        reader->capture->losses[LOSS_OUTSIDE_A_CALL]++;
        return NULL;
    }
    uint32_t index = operator_of_call(reader, call);
    return &reader->capture->operators.items[index];
}

static struct cann_collective *collective_of(struct capture *capture,
                                             struct cann_operator *operation) {
    if (operation->collective == NO_INDEX) {
        operation->collective = capture->collectives.count;
        vector_push(&capture->collectives,
                    (struct cann_collective){.operation = operation - capture->operators.items});
    }
    return &capture->collectives.items[operation->collective];
}

static void visit_operator(struct cursor record, void *context) {
    static const char *const cores[] = {"AI_CORE", "AI_CPU",  "AI_VECTOR_CORE", "WRITE_BACK",
                                        "MIX_AIC", "MIX_AIV", "FFTS_PLUS",      "DSA_SQE",
                                        "DVPP",    "HCCL",    "FUSION"};
    struct host_reader *reader = context;
    struct cann_operator *operation = operator_around(reader, record);
    if (!operation)
        return;
    uint32_t core = FIELD(u32, record, 32);
    operation->name = hashed_name(reader, FIELD(u64, record, 24));
    operation->type = hashed_name(reader, FIELD(u64, record, 36));
    operation->core =
        string_pool_intern(&reader->capture->strings, core < ARRAY_COUNT(cores) ? cores[core] : "");
    operation->block_count = FIELD(u16, record, 44);
    operation->mix_ratio = FIELD(u16, record, 46);
    operation->allows_hf32 = FIELD(u32, record, 48);
}

static void visit_tensors(struct cursor record, void *context) {
    struct host_reader *reader = context;
    struct cann_operator *operation = operator_around(reader, record);
    if (operation)
        add_tensors(reader->capture, operation, record);
}

static void visit_collective(struct cursor record, void *context) {
    struct host_reader *reader = context;
    struct cann_operator *operation = operator_around(reader, record);
    if (!operation)
        return;
    struct cann_collective *collective = collective_of(reader->capture, operation);
    collective->relay_and_retry = FIELD(u8, record, 24);
    collective->data_type = FIELD(u8, record, 25);
    collective->algorithm = hashed_name(reader, FIELD(u64, record, 26));
    collective->element_count = FIELD(u64, record, 34);
    collective->group_hash = FIELD(u64, record, 42);
    collective->group = hashed_name(reader, collective->group_hash);
}

static void visit_transfer(struct cursor record, void *context) {
    struct host_reader *reader = context;
    struct capture *capture = reader->capture;
    struct cann_operator *operation = operator_around(reader, record);
    uint32_t call = call_around(reader, record, LEVEL_HCCL);
    if (!operation || call == NO_INDEX)
        return;
    struct cann_collective *collective = collective_of(capture, operation);
    collective->group_hash = FIELD(u64, record, 40);
    collective->group = hashed_name(reader, collective->group_hash);
    collective->rank_count = FIELD(u32, record, 56);
    id_map_set(&capture->transfer_of_step, key_of_pair(call, FIELD(u32, record, 68)),
               capture->transfers.count);
    vector_push(&capture->transfers,
                (struct cann_transfer){.name = hashed_name(reader, FIELD(u64, record, 24)),
                                       .source_rank = FIELD(u32, record, 48),
                                       .target_rank = FIELD(u32, record, 52),
                                       .plane = FIELD(u32, record, 64),
                                       .notify = FIELD(u64, record, 72),
                                       .size_bytes = FIELD(u64, record, 112),
                                       .data_type = FIELD(u32, record, 124),
                                       .link_type = FIELD(u32, record, 128),
                                       .transport_type = FIELD(u32, record, 132),
                                       .rdma_type = FIELD(u32, record, 136)});
}

static uint64_t key_of_moment(struct cursor record) {
    return hash_combine(hash_u64(FIELD(u32, record, 8)), FIELD(u64, record, 16));
}

static void visit_launch(struct cursor record, void *context) {
    struct host_reader *reader = context;
    struct capture *capture = reader->capture;
    struct cann_launch launch = {.time_ns = record_time_ns(reader, record),
                                 .type = type_name(reader, LEVEL_RUNTIME, FIELD(u32, record, 32)),
                                 .kernel = hashed_name(reader, FIELD(u64, record, 40)),
                                 .call = call_around(reader, record, LEVEL_NODE),
                                 .hccl_call = NO_INDEX,
                                 .operation = NO_INDEX,
                                 .copy = NO_INDEX,
                                 .device = FIELD(u16, record, 24),
                                 .stream = FIELD(u16, record, 26),
                                 .task = FIELD(u16, record, 28)};
    if (launch.call != NO_INDEX) {
        launch.operation = operator_of_call(reader, launch.call);
        launch.hccl_call = call_around(reader, record, LEVEL_HCCL);
    }
    if (launch.hccl_call != NO_INDEX)
        collective_of(capture, &capture->operators.items[launch.operation]);
    if (launch.call == NO_INDEX &&
        (launch.call = call_around(reader, record, LEVEL_ACL)) == NO_INDEX)
        launch.call = call_around(reader, record, LEVEL_RUNTIME);
    if (string_starts_with(capture_string(capture, launch.type), "MEMCPY"))
        id_map_set(&reader->launch_at, key_of_moment(record), capture->launches.count);
    vector_push(&capture->launches, launch);
}

static void visit_copy(struct cursor record, void *context) {
    struct host_reader *reader = context;
    struct capture *capture = reader->capture;
    uint32_t launch;
    if (!id_map_get(&reader->launch_at, key_of_moment(record), &launch))
        return;
    capture->launches.items[launch].copy = capture->copies.count;
    vector_push(&capture->copies,
                (struct cann_copy){FIELD(u64, record, 24), FIELD(u16, record, 40)});
}

static void visit_stream_width(struct cursor record, void *reader) {
    ((struct host_reader *)reader)->has_wide_stream_ids = FIELD(u8, record, 24) == 1;
}

#define HOST_FILE(name) "?(un)aging." name
#define HOST_RECORDS(name, size_bytes, visit)                                                      \
    { HOST_FILE(name), size_bytes, 0, HOST_MAGIC, visit }

struct error *read_host_records(const struct raw_part *host, const char *folder,
                                struct capture *capture, bool *has_wide_stream_ids) {
    static const struct record_kind names = {HOST_FILE("additional.@(hash|type_info)_dic"),
                                             .visit = visit_name};
    static const struct record_kind calls = HOST_RECORDS("api_event.data", CALL_BYTES, visit_call);
    static const struct record_kind details[] = {
        HOST_RECORDS("compact.expand_stream_spec", COMPACT_BYTES, visit_stream_width),
        HOST_RECORDS("compact.task_track", COMPACT_BYTES, visit_launch),
        HOST_RECORDS("compact.memcpy_info", COMPACT_BYTES, visit_copy),
        HOST_RECORDS("compact.node_basic_info", COMPACT_BYTES, visit_operator),
        HOST_RECORDS("compact.hccl_op_info", COMPACT_BYTES, visit_collective),
        HOST_RECORDS("additional.hccl_info", ADDITIONAL_BYTES, visit_transfer),
        HOST_RECORDS("additional.tensor_info", ADDITIONAL_BYTES, visit_tensors),
    };
    SCOPED(host_reader_deinit) struct host_reader reader = {capture, &host->clock};
    TRY(raw_visit_records(host, &names, capture, &reader));
    TRY(raw_visit_records(host, &calls, capture, &reader));
    if (reader.ran_a_model ||
        raw_part_has(host, HOST_FILE("*.@(graph_id_map|task_track_v2|capture_*_info)")))
        return raw_refusal(folder, "was recorded in graph mode");
    index_calls(capture);
    for (size_t i = 0; i < ARRAY_COUNT(details); i++)
        if (details[i].visit != visit_tensors || capture->wants_tensors)
            TRY(raw_visit_records(host, &details[i], capture, &reader));
    *has_wide_stream_ids = reader.has_wide_stream_ids;
    return NULL;
}
