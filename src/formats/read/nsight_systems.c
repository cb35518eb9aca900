// The file of `nsys export --type sqlite`: CUDA's kernels, copies and calls, and NVTX's ranges. A
// thread's id has its process above its low 24 bits. Times count from the session's start.
#include "formats/build/timed_calls.h"
#include "formats/formats.h"
#include "formats/io/sql_tables.h"
#include "profile/model/device_tasks.h"
#include "profile/model/notes.h"

enum { ID_BITS = 24, NVTX_PUSHED_RANGE = 59 };

struct nsys_reader {
    struct profile *profile;
    struct id_map strings, kernel_frames;
    struct track_finder tracks;
    struct id_map devices, streams;
    struct call_sorter calls;
    int64_t first_call_ns;
    device_task_list tasks;
    int64_t session_start_ns;
    size_t unusable_rows;
};

static void nsys_reader_deinit(struct nsys_reader *reader) {
    id_map_deinit(&reader->strings);
    id_map_deinit(&reader->kernel_frames);
    track_finder_deinit(&reader->tracks);
    id_map_deinit(&reader->devices);
    id_map_deinit(&reader->streams);
    call_sorter_deinit(&reader->calls);
    vector_deinit(&reader->tasks);
}

static void visit_string(void *context, sqlite3_stmt *row) {
    struct nsys_reader *reader = context;
    id_map_set(&reader->strings, sqlite3_column_int64(row, 0),
               profile_intern(reader->profile, (const char *)sqlite3_column_text(row, 1)));
}

static struct slice string_at(const struct nsys_reader *reader, sqlite3_stmt *row, int column) {
    string_id string = 0;
    id_map_get(&reader->strings, sql_integer_or(row, column, -1), &string);
    return slice_of(profile_string(reader->profile, string));
}

static void visit_session(void *reader, sqlite3_stmt *row) {
    int64_t start_ns = sqlite3_column_int64(row, 0);
    ((struct nsys_reader *)reader)->session_start_ns = start_ns < INT64_MAX / 2 ? start_ns : 0;
}

// Each row of a call or task starts with its start, its end, its process or thread, and the number
// that links the two within a process.
static int32_t pid_of(sqlite3_stmt *row) {
    return sqlite3_column_int64(row, 2) >> ID_BITS & ((1 << ID_BITS) - 1);
}

static int64_t correlation_of(sqlite3_stmt *row) {
    uint32_t number = sqlite3_column_int64(row, 3);
    return number ? (int64_t)key_of_pair(pid_of(row), number) : 0;
}

static bool read_times(struct nsys_reader *reader, sqlite3_stmt *row, int64_t *start_ns,
                       int64_t *end_ns) {
    const int64_t largest_ns = INT64_MAX / 8;
    *start_ns = sqlite3_column_int64(row, 0);
    *end_ns = sqlite3_column_int64(row, 1);
    bool is_sound = *start_ns > -largest_ns && *end_ns >= *start_ns && *end_ns < largest_ns;
    reader->unusable_rows += !is_sound;
    return is_sound;
}

static void add_call(struct nsys_reader *reader, sqlite3_stmt *row, struct slice name) {
    struct timed_call call = {.correlation = correlation_of(row),
                              .order = (int32_t)(reader->calls.count & INT32_MAX),
                              .is_counted = true};
    if (!read_times(reader, row, &call.start_ns, &call.end_ns))
        return;
    call.track = import_track(reader->profile, &reader->tracks, pid_of(row),
                              sqlite3_column_int64(row, 2) & ((1 << ID_BITS) - 1));
    call.frame = import_frame(reader->profile, (struct function_text){.name = name}, 0);
    reader->first_call_ns =
        reader->calls.count ? MIN(reader->first_call_ns, call.start_ns) : call.start_ns;
    call_sorter_add(&reader->calls, call);
}

// Without its version: cudaLaunchKernel_v7000.
static void visit_cuda_call(void *reader, sqlite3_stmt *row) {
    struct slice name = string_at(reader, row, 4), shorter = name;
    uint64_t version;
    if (slice_take_last_number(&shorter, 'v', &version) && version >= 1000 &&
        slice_ends_with(shorter, "_"))
        name.length = shorter.length - 1;
    add_call(reader, row, name);
}

// PyTorch adds what differs from call to call: `aten::view, op_id = 314290`.
static void visit_range(void *reader, sqlite3_stmt *row) {
    static const char *const additions[] = {", op_id = ", ", seq = ", ", sizes = "};
    const char *text = (const char *)sqlite3_column_text(row, 4);
    struct slice name = text ? slice_of(text) : string_at(reader, row, 5);
    for (size_t i = 0; i < ARRAY_COUNT(additions); i++)
        name = slice_between(name.start, slice_find_text(name, additions[i]) ?: slice_end(name));
    if (sqlite3_column_int64(row, 6) == NVTX_PUSHED_RANGE &&
        sqlite3_column_type(row, 1) != SQLITE_NULL)
        add_call(reader, row, name);
}

// Each device is a process of its own, beside the host's.
static track_id stream_of(struct nsys_reader *reader, sqlite3_stmt *row) {
    struct profile *profile = reader->profile;
    uint32_t device = sqlite3_column_int64(row, 4), stream = sqlite3_column_int64(row, 5);
    process_id process;
    track_id track;
    if (!id_map_get(&reader->devices, device, &process)) {
        SCOPED_FREE char *name = string_format("GPU %u", device);
        process =
            profile_add_process(profile, (struct process){.pid = pid_of(row),
                                                          .rank = NO_RANK,
                                                          .name = profile_intern(profile, name)});
        id_map_set(&reader->devices, device, process);
    }
    if (!id_map_get(&reader->streams, key_of_pair(device, stream), &track)) {
        SCOPED_FREE char *name = string_format("Stream %u", stream);
        track = profile_add_track(
            profile, (struct track){process, stream, profile_intern(profile, name), TRACK_DEVICE});
        id_map_set(&reader->streams, key_of_pair(device, stream), track);
    }
    return track;
}

// `name` lasts, and its address stands for it.
static void add_task(struct nsys_reader *reader, sqlite3_stmt *row, struct slice name) {
    struct device_task task = {.correlation = correlation_of(row)};
    if (!read_times(reader, row, &task.start_ns, &task.end_ns))
        return;
    if (!id_map_get(&reader->kernel_frames, (uintptr_t)name.start, &task.kernel)) {
        struct function_text text = {.name = name, .language = LANGUAGE_DEVICE};
        task.kernel = import_frame(reader->profile, text, 0);
        id_map_set(&reader->kernel_frames, (uintptr_t)name.start, task.kernel);
    }
    task.track = stream_of(reader, row);
    vector_push(&reader->tasks, task);
}

static void visit_kernel(void *reader, sqlite3_stmt *row) {
    struct slice name = string_at(reader, row, 6);
    add_task(reader, row, name.length ? name : string_at(reader, row, 7));
}

static void visit_copy(void *reader, sqlite3_stmt *row) {
    static const char *const names[] = {
        [1] = "Memcpy HtoD", "Memcpy DtoH", [8] = "Memcpy DtoD", "Memcpy HtoH", "Memcpy PtoP"};
    uint64_t kind = sqlite3_column_int64(row, 6);
    add_task(reader, row, slice_of((kind < ARRAY_COUNT(names) ? names[kind] : NULL) ?: "Memcpy"));
}

static void visit_fill(void *reader, sqlite3_stmt *row) {
    add_task(reader, row, slice_of("Memset (Device)"));
}

// Unless nsys was told to trace a graph's nodes, its kernels are one task.
static void visit_graph(void *reader, sqlite3_stmt *row) {
    add_task(reader, row, slice_of("[CUDA graph]"));
}

#define TASK_COLUMNS "start", "end", "?globalPid", "?correlationId", "?deviceId", "?streamId"

static const struct sql_table tables[] = {
    {"StringIds", {"id", "value"}, visit_string},
    {"TARGET_INFO_SESSION_START_TIME", {"?utcEpochNs"}, visit_session},
    {"NVTX_EVENTS",
     {"start", "end", "?globalTid", "0", "?text", "?textId", "?eventType"},
     visit_range},
    {"CUPTI_ACTIVITY_KIND_RUNTIME",
     {"start", "end", "?globalTid", "?correlationId", "nameId"},
     visit_cuda_call},
    {"CUPTI_ACTIVITY_KIND_KERNEL", {TASK_COLUMNS, "?demangledName", "?shortName"}, visit_kernel},
    {"CUPTI_ACTIVITY_KIND_MEMCPY", {TASK_COLUMNS, "?copyKind"}, visit_copy},
    {"CUPTI_ACTIVITY_KIND_MEMSET", {TASK_COLUMNS}, visit_fill},
    {"CUPTI_ACTIVITY_KIND_GRAPH_TRACE", {TASK_COLUMNS}, visit_graph},
};

static struct error *read_nsys(struct source *source, struct profile *profile) {
    SCOPED_SQL_FILE(file);
    TRY(sql_file_open(source, &file));
    SCOPED(nsys_reader_deinit) struct nsys_reader reader = {profile};
    for (size_t i = 0; i < ARRAY_COUNT(tables); i++)
        TRY(sql_file_visit(&file, &tables[i], "give auger what `nsys stats` prints", &reader));
    if (!reader.calls.count && !reader.tasks.count)
        return error_create("%s holds no CUDA task or call, and no NVTX range: profile again with "
                            "`nsys profile --trace=cuda,nvtx`",
                            source->name);
    int64_t origin_ns = reader.calls.count ? reader.first_call_ns : INT64_MAX;
    vector_for_each (task, &reader.tasks)
        origin_ns = MIN(origin_ns, task->start_ns);
    if (reader.calls.count)
        TRY(import_timed_calls(profile, &reader.calls,
                               profile_intern_metric(profile, METRIC_HOST, false), origin_ns));
    if (reader.tasks.count)
        TRY(profile_add_device_tasks(profile, &reader.tasks, import_device_metric(profile),
                                     origin_ns));
    profile->start_realtime_ns = real_time_or_zero(MAX(reader.session_start_ns, 0) + origin_ns);
    if (reader.unusable_rows)
        profile_add_note(profile, NOTE_UNUSABLE_ROWS,
                         "%s has %zu rows without usable times, which are left out: export it "
                         "again if they matter",
                         source->name, reader.unusable_rows);
    return NULL;
}

// The definition of its first table is in the first pages.
static bool detect(const struct file_head *head) {
    return head_is_sqlite(head) &&
           slice_find_text((struct slice){head->bytes, head->size}, "StringIds");
}

const struct format nsight_systems_format = {
    .name = "nsys-sqlite",
    .description = "the SQLite export of NVIDIA's Nsight Systems",
    .detect = detect,
    .read = read_nsys,
};
