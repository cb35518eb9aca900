#include "formats/read/chrome/gpu.h"

#include "formats/build/builder.h"

#include <strings.h>

enum gpu_event gpu_event_kind(const struct json_value *event, struct slice category) {
    static const struct {
        struct slice category;
        enum gpu_event kind;
    } kinds[] = {
        {SLICE_LITERAL("kernel"), GPU_TASK},
        {SLICE_LITERAL("gpu_memcpy"), GPU_TASK},
        {SLICE_LITERAL("gpu_memset"), GPU_TASK},
        {SLICE_LITERAL("memcpy"), GPU_TASK},
        {SLICE_LITERAL("memset"), GPU_TASK},
        {SLICE_LITERAL("cuda_runtime"), GPU_LAUNCH},
        {SLICE_LITERAL("cuda_driver"), GPU_LAUNCH},
        {SLICE_LITERAL("runtime"), GPU_LAUNCH},
        {SLICE_LITERAL("cuda_sync"), GPU_NO_WORK},
        {SLICE_LITERAL("gpu_user_annotation"), GPU_NO_WORK},
    };
    for (size_t i = 0; i < ARRAY_COUNT(kinds); i++) {
        if (category.length != kinds[i].category.length ||
            strcasecmp(category.start, kinds[i].category.start) != 0)
            continue;
        // Other tracers call the operating system's work "kernel".
        const struct json_value *args = json_get(event, "args");
        bool names_a_queue =
            json_get(args, "stream") || json_get(args, "device") || json_get(args, "correlation");
        return kinds[i].kind != GPU_TASK || names_a_queue ? kinds[i].kind : GPU_NOT_INVOLVED;
    }
    return GPU_NOT_INVOLVED;
}

int64_t gpu_correlation(const struct json_value *event) {
    return clamp_to_int64(json_get_number(json_get(event, "args"), "correlation", 0));
}

struct device_task gpu_task_of(struct profile *profile, const struct json_value *event,
                               track_id track, int64_t start_ns, int64_t end_ns) {
    struct function_text text = {.name = json_get_text(event, "name"), .language = LANGUAGE_DEVICE};
    return (struct device_task){.start_ns = start_ns,
                                .end_ns = end_ns,
                                .correlation = gpu_correlation(event),
                                .track = track,
                                .kernel = import_frame(profile, text, 0)};
}

static void mark_device(struct profile *profile, struct track *track) {
    struct process *process = &profile->processes.items[track->process];
    SCOPED_FREE char *name = string_format("GPU %d", process->pid);
    track->kind = TRACK_DEVICE;
    process->name = profile_intern(profile, name);
}

struct error *gpu_finish(struct profile *profile, const struct json_value *trace,
                         const device_task_list *tasks, int64_t origin_ns) {
    vector_for_each (task, tasks)
        if (profile->tracks.items[task->track].kind != TRACK_DEVICE)
            mark_device(profile, &profile->tracks.items[task->track]);
    if (tasks->count)
        TRY(profile_add_device_tasks(profile, tasks, import_device_metric(profile), origin_ns));
    size_t rank;
    if (json_as_index(json_get(json_get(trace, "distributedInfo"), "rank"), INT32_MAX, &rank)) {
        profile_set_fact_number(profile, FACT_RANK, (double)rank);
        vector_for_each (process, &profile->processes)
            process->rank = (int32_t)rank;
    }
    // Times count from this base where there is one, and else from 1970.
    const char *base = json_get_text(trace, "baseTimeNanoseconds").start;
    uint64_t base_ns = 0;
    if (tasks->count && (!*base || scan_unsigned(&base, &base_ns)) && base_ns < INT64_MAX / 2)
        profile->start_realtime_ns = real_time_or_zero((int64_t)base_ns + origin_ns);
    return NULL;
}
