#include "formats/read/msprof/run.h"

#include "profile/model/device_tasks.h"
#include "profile/model/notes.h"

#include <fnmatch.h>
#include <inttypes.h>

void msprof_run_deinit(struct msprof_run *run) {
    vector_deinit(&run->calls);
    vector_deinit(&run->tasks);
    id_map_deinit(&run->launchers);
    id_map_deinit(&run->types);
    id_map_deinit(&run->ranks);
    id_map_deinit(&run->processes);
    id_map_deinit(&run->tracks);
    id_map_deinit(&run->host_frames);
}

static metric_id host_metric(struct msprof_run *run) {
    return profile_intern_metric(run->profile, METRIC_HOST, false);
}

// Each device is a process of its own, beside the host's.
static process_id find_process(struct msprof_run *run, enum track_kind kind, int64_t number) {
    uint64_t key = key_of_pair(kind, (uint32_t)number);
    process_id id;
    if (id_map_get(&run->processes, key, &id))
        return id;
    struct process process = {.pid = (int32_t)number, .rank = NO_RANK};
    SCOPED_FREE char *name = kind == TRACK_THREAD       ? string_copy("host")
                             : number == UNKNOWN_DEVICE ? string_copy("NPU")
                                                        : string_format("NPU %" PRId64, number);
    process.name = profile_intern(run->profile, name);
    uint32_t rank;
    if (kind == TRACK_DEVICE) {
        process.pid = run->pid;
        if (id_map_get(&run->ranks, number, &rank))
            process.rank = (int32_t)rank;
    }
    id = profile_add_process(run->profile, process);
    id_map_set(&run->processes, key, id);
    return id;
}

static track_id find_track(struct msprof_run *run, struct track track) {
    uint64_t key = hash_combine(hash_u64(key_of_pair(track.process, track.name)), track.tid);
    track_id id;
    if (id_map_get(&run->tracks, key, &id))
        return id;
    if (!track.name && track.tid != UNKNOWN_STREAM) {
        SCOPED_FREE char *name = string_format(
            "%s %" PRId64, track.kind == TRACK_DEVICE ? "Stream" : "Thread", track.tid);
        track.name = profile_intern(run->profile, name);
    }
    track.tid = MAX(track.tid, 0);
    id = profile_add_track(run->profile, track);
    id_map_set(&run->tracks, key, id);
    return id;
}

static track_id track_of_task(struct msprof_run *run, const struct msprof_task *task) {
    struct track track = {.process = find_process(run, TRACK_DEVICE, task->device),
                          .tid = task->stream,
                          .kind = TRACK_DEVICE};
    if (task->kind == TASK_COLLECTIVE) {
        track.tid = UNKNOWN_STREAM;
        track.name = task->group ? task->group : profile_intern(run->profile, "Communication");
    }
    return find_track(run, track);
}

static frame_id host_frame(struct msprof_run *run, string_id name) {
    frame_id frame;
    if (!id_map_get(&run->host_frames, name, &frame)) {
        struct function_text text = {.name = slice_of(profile_string(run->profile, name))};
        split_torch_name(&text);
        frame = import_frame(run->profile, text, 0);
        id_map_set(&run->host_frames, name, frame);
    }
    return frame;
}

// Each call of a collective has a name of its own, such as hcom_allReduce__602_7_1.
static string_id kind_of_collective(struct profile *profile, string_id name) {
    const char *text = profile_string(profile, name), *numbers = strstr(text, "__");
    if (!numbers || numbers[strspn(numbers, "_0123456789")])
        return name;
    return import_string(profile, slice_between(text, numbers + 1));
}

static frame_id device_frame(struct msprof_run *run, string_id name, enum task_kind kind) {
    struct function function = {.name = name ? name : profile_intern(run->profile, NAME_UNKNOWN),
                                .language = LANGUAGE_DEVICE,
                                .flags = kind == TASK_COLLECTIVE ? FUNCTION_COMMUNICATION : 0};
    struct frame frame = {.function = profile_intern_function(run->profile, function)};
    return profile_intern_frame(run->profile, frame);
}

static bool has_sound_times(struct msprof_run *run, int64_t start_ns, int64_t end_ns) {
    bool is_sound = start_ns >= 0 && end_ns >= start_ns && end_ns < INT64_MAX / 2;
    run->unusable_rows += !is_sound;
    return is_sound;
}

uint32_t msprof_add_call(struct msprof_run *run, int32_t pid, int64_t tid, string_id name,
                         int64_t start_ns, int64_t end_ns) {
    if (!has_sound_times(run, start_ns, end_ns))
        return NO_CALL;
    run->pid = run->pid ? run->pid : pid;
    struct track track = {.process = find_process(run, TRACK_THREAD, pid), .tid = tid};
    vector_push(&run->calls, (struct timed_call){.start_ns = start_ns,
                                                 .end_ns = end_ns,
                                                 .track = find_track(run, track),
                                                 .frame = host_frame(run, name),
                                                 .order = (int32_t)(run->calls.count & INT32_MAX),
                                                 .is_counted = true});
    return run->calls.count - 1;
}

void msprof_add_task(struct msprof_run *run, struct msprof_task task) {
    if (task.kind == TASK_COLLECTIVE && !task.type)
        task.type = kind_of_collective(run->profile, task.name);
    if (has_sound_times(run, task.start_ns, task.end_ns))
        vector_push(&run->tasks, task);
}

static node_id add_counted_node(struct profile *profile, node_id parent, frame_id frame,
                                metric_id metric, int64_t calls) {
    import_calls(profile, frame, metric, calls);
    return profile_intern_node(profile, parent, frame);
}

void msprof_add_operator_total(struct msprof_run *run, struct msprof_task task, int64_t calls) {
    if (!has_sound_times(run, 0, task.end_ns))
        return;
    struct profile *profile = run->profile;
    metric_id metric = import_device_metric(profile);
    node_id node = ROOT_NODE;
    frame_id kernel = device_frame(run, task.name, task.kind);
    frame_id type = task.type ? device_frame(run, task.type, task.kind) : kernel;
    if (type != kernel)
        node = add_counted_node(profile, node, type, metric, calls);
    node = add_counted_node(profile, node, kernel, metric, calls);
    import_weight(profile, track_of_task(run, &task), node, metric, (double)task.end_ns, 0);
}

void msprof_add_call_total(struct msprof_run *run, string_id name, int64_t total_ns,
                           int64_t calls) {
    if (!has_sound_times(run, 0, total_ns))
        return;
    struct track track = {.process = find_process(run, TRACK_THREAD, 0), .tid = UNKNOWN_STREAM};
    metric_id metric = host_metric(run);
    node_id node = add_counted_node(run->profile, ROOT_NODE, host_frame(run, name), metric, calls);
    import_weight(run->profile, find_track(run, track), node, metric, (double)total_ns, 0);
}

static bool matches(const char *text, const char *patterns) {
    return fnmatch(patterns, text, FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

bool msprof_classify_task(const char *name, const char *task_type, uint8_t *kind) {
    static const char no_work[] = "@(EVENT|NOTIFY|PROFILING|MODEL|LABEL|STREAM|PROFILER|MEM_W"
                                  "|PLACE_HOLDER|WRITE|RDMA|SDMA|MAINTENANCE)?([_ ]*)";
    if (matches(task_type, "@(HCCL|COMMUNICATION)") || string_starts_with(name, "hcom_"))
        *kind = TASK_COLLECTIVE;
    else
        *kind = string_starts_with(name, "MEMCPY") ? TASK_COPY : TASK_KERNEL;
    // Tasks without a kernel are named after their type, in capitals.
    bool is_bare = string_equals(name, task_type) || !strpbrk(name, "abcdefghijklmnopqrstuvwxyz");
    return *kind != TASK_KERNEL ||
           !((is_bare && matches(name, no_work)) || matches(task_type, no_work));
}

void msprof_guess_rank(struct msprof_run *run, const char *path) {
    static const char *const prefixes[] = {"ascend_pytorch_profiler_", "profiler_info_", "rank",
                                           "rank_", "rank-"};
    for (size_t i = 0; i < ARRAY_COUNT(prefixes) && !run->has_rank; i++) {
        const char *at = path_base_name(path);
        uint64_t rank;
        if (!string_starts_with(at, prefixes[i]))
            continue;
        at += strlen(prefixes[i]);
        if (is_digit(*at) && scan_unsigned(&at, &rank) && rank < INT32_MAX) {
            run->has_rank = true;
            run->rank = (int32_t)rank;
        }
    }
}

// A collective that an AI CPU kernel carries is in the file twice.
static bool carries_a_collective(const struct msprof_run *run, const struct msprof_task *task) {
    return task->kind == TASK_KERNEL &&
           string_ends_with(profile_string(run->profile, task->name), "AicpuKernel");
}

static void place_tasks(struct msprof_run *run, device_task_list *placed_tasks) {
    bool has_collectives = false;
    vector_for_each (task, &run->tasks)
        has_collectives |= task->kind == TASK_COLLECTIVE;
    vector_for_each (task, &run->tasks) {
        if (carries_a_collective(run, task) && has_collectives)
            continue;
        if (carries_a_collective(run, task))
            task->kind = TASK_COLLECTIVE;
        id_map_get(&run->types, task->name, &task->type);
        struct device_task placed = {.start_ns = task->start_ns,
                                     .end_ns = task->end_ns,
                                     .track = track_of_task(run, task),
                                     .kernel = device_frame(run, task->name, task->kind)};
        if (task->type)
            placed.type = device_frame(run, task->type, task->kind);
        uint32_t call;
        if (task->has_connection && id_map_get(&run->launchers, task->connection, &call))
            placed.correlation = run->calls.items[call].correlation = call + 1;
        vector_push(placed_tasks, placed);
    }
}

static int64_t earliest_ns(const struct msprof_run *run) {
    int64_t earliest = INT64_MAX;
    vector_for_each (call, &run->calls)
        earliest = MIN(earliest, call->start_ns);
    vector_for_each (task, &run->tasks)
        earliest = MIN(earliest, task->start_ns);
    return earliest == INT64_MAX ? 0 : earliest;
}

struct error *msprof_run_finish(struct msprof_run *run, const char *name) {
    struct profile *profile = run->profile;
    SCOPED_LIST(device_task_list) tasks = {0};
    place_tasks(run, &tasks);
    int64_t origin_ns = earliest_ns(run);
    SCOPED(call_sorter_deinit) struct call_sorter calls = {0};
    vector_for_each (call, &run->calls)
        call_sorter_add(&calls, *call);
    vector_deinit(&run->calls);
    if (calls.count)
        TRY(import_timed_calls(profile, &calls, host_metric(run), origin_ns));
    if (tasks.count)
        TRY(profile_add_device_tasks(profile, &tasks, import_device_metric(profile), origin_ns));
    if (!profile->metrics.count)
        return error_create("%s holds no device task and no host call: profile again with "
                            "`msprof --task-time=on`",
                            name);
    profile->start_realtime_ns = real_time_or_zero(origin_ns);
    vector_for_each (process, &profile->processes) {
        process->host = run->host;
        if (process->rank == NO_RANK && run->has_rank)
            process->rank = run->rank;
    }
    if (run->has_rank)
        profile_set_fact_number(profile, FACT_RANK, run->rank);
    if (run->unusable_rows)
        profile_add_note(profile, NOTE_UNUSABLE_ROWS,
                         "%s has %zu rows without usable times, which are left out: export it "
                         "again if they matter",
                         name, run->unusable_rows);
    return NULL;
}

struct error *msprof_read_alone(msprof_reader *read, struct source *source,
                                struct profile *profile) {
    SCOPED(msprof_run_deinit) struct msprof_run run = {.profile = profile};
    TRY(read(source, &run));
    msprof_guess_rank(&run, source->name);
    return msprof_run_finish(&run, source->name);
}
