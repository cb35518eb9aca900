// Which launch each of the device's tasks came from. A stream's task numbers come round again after
// 65,535, so a task belongs to the last launch of its number before it. msprof counts the rounds on
// both sides instead, and loses all later tasks if one record of a new round is missing.
#include "formats/msprof_raw/parts.h"

#define KEY_OF(item) key_of_pair((item)->device, (uint32_t)(item)->stream << 16 | (item)->task)

static int compare_launches(const void *left, const void *right) {
    const struct cann_launch *a = left, *b = right;
    return KEY_OF(a) != KEY_OF(b) ? COMPARE(KEY_OF(a), KEY_OF(b)) : COMPARE(a->time_ns, b->time_ns);
}

static int compare_starts(const void *left, const void *right) {
    const struct cann_task *a = left, *b = right;
    if (a->start_ns != b->start_ns)
        return COMPARE(a->start_ns, b->start_ns);
    return KEY_OF(a) != KEY_OF(b) ? COMPARE(KEY_OF(a), KEY_OF(b)) : COMPARE(b->context, a->context);
}

// The first launch that sorts after the task's start.
static size_t launch_after(const struct capture *capture, const struct cann_task *task) {
    struct cann_launch start = {task->start_ns, .device = task->device, .stream = task->stream,
                                .task = task->task};
    return vector_count_leading(launch, &capture->launches, compare_launches(launch, &start) <= 0);
}

static bool is_launch_of(const struct capture *capture, size_t index,
                         const struct cann_task *task) {
    return index < capture->launches.count &&
           KEY_OF(&capture->launches.items[index]) == KEY_OF(task);
}

// The two clocks drift apart, so a task may seem to start a little before its launch. A sub-task
// follows the task around it, which `last_outer` has by its number.
static uint32_t find_launch(const struct capture *capture, const struct cann_task *task,
                            const struct id_map *last_outer) {
    const int64_t most_drift_ns = NS_PER_SECOND / 10;
    uint32_t outer;
    if (task->context != NO_CONTEXT && id_map_get(last_outer, KEY_OF(task), &outer) &&
        capture->tasks.items[outer].end_ns >= task->start_ns)
        return capture->tasks.items[outer].launch;
    size_t after = launch_after(capture, task);
    const struct cann_launch *launches = capture->launches.items;
    if (is_launch_of(capture, after - 1, task) && !launches[after - 1].has_run)
        return after - 1;
    bool is_early = is_launch_of(capture, after, task) && !launches[after].has_run &&
                    launches[after].time_ns - most_drift_ns < task->start_ns;
    return is_early ? after : NO_INDEX;
}

static enum cann_role role_of_launch(const struct capture *capture,
                                     const struct cann_launch *launch) {
    const char *type = capture_string(capture, launch->type);
    if (launch->hccl_call != NO_INDEX)
        return CANN_STEP;
    if (string_starts_with(type, "MEMCPY"))
        return CANN_COPY;
    return launch->kernel || string_starts_with(type, "KERNEL") ||
                   string_equals(type, "FFTS_PLUS") || string_equals(type, "STARS_COMMON")
               ? CANN_KERNEL
               : CANN_NO_WORK;
}

static enum cann_role role_of(const struct capture *capture, const struct cann_task *task) {
    enum { LAST_COMPUTING_TYPE = 2, COPYING_TYPE = 11 };
    bool is_whole = task->context == NO_CONTEXT;
    if (task->launch != NO_INDEX) {
        const struct cann_launch *launch = &capture->launches.items[task->launch];
        return is_whole && launch->has_subtasks ? CANN_FRAME : role_of_launch(capture, launch);
    }
    if (is_whole && task->hardware_type <= LAST_COMPUTING_TYPE)
        return CANN_KERNEL;
    return is_whole && task->hardware_type == COPYING_TYPE ? CANN_COPY : CANN_NO_WORK;
}

static void add_step(struct capture *capture, struct cann_task *task) {
    const struct cann_launch *launch = &capture->launches.items[task->launch];
    id_map_get(&capture->transfer_of_step, key_of_pair(launch->hccl_call, task->context),
               &task->transfer);
    if (!task_is_on_main_stream(capture, task))
        return;
    struct cann_collective *collective =
        &capture->collectives.items[capture->operators.items[launch->operation].collective];
    collective->device = task->device;
    collective->start_ns = collective->start_ns ?: task->start_ns;
    collective->end_ns = MAX(collective->end_ns, task->end_ns);
}

// As msprof does: the kind, the last digits of the group's hash, and a count within the group.
static void name_collective(struct capture *capture, const struct cann_task *first_step,
                            struct id_map *count_of_group) {
    const struct cann_launch *launch = &capture->launches.items[first_step->launch];
    struct cann_operator *operation = &capture->operators.items[launch->operation];
    struct cann_collective *collective = &capture->collectives.items[operation->collective];
    if (collective->name)
        return;
    uint32_t count = 0;
    id_map_get(count_of_group, collective->group_hash, &count);
    id_map_set(count_of_group, collective->group_hash, count + 1);
    operation->type = operation->type ?: operation->name;
    SCOPED_FREE char *name = string_format("%s_%03u_%u_1", capture_string(capture, operation->name),
                                           (unsigned)(collective->group_hash % 1000), count);
    collective->name = string_pool_intern(&capture->strings, name);
}

void join_tasks_to_launches(struct capture *capture) {
    vector_sort(&capture->launches, compare_launches);
    vector_sort(&capture->tasks, compare_starts);
    SCOPED(id_map_deinit) struct id_map last_outer = {0};
    vector_for_each (task, &capture->tasks) {
        task->launch = find_launch(capture, task, &last_outer);
        if (task->context == NO_CONTEXT)
            id_map_set(&last_outer, KEY_OF(task), task - capture->tasks.items);
        if (task->launch == NO_INDEX) {
            capture->losses[LOSS_UNLAUNCHED]++;
            continue;
        }
        struct cann_launch *launch = &capture->launches.items[task->launch];
        launch->has_run |= task->context == NO_CONTEXT;
        launch->has_subtasks |= task->context != NO_CONTEXT;
    }
    SCOPED(id_map_deinit) struct id_map count_of_group = {0};
    vector_for_each (task, &capture->tasks) {
        task->role = role_of(capture, task);
        if (task->role == CANN_STEP) {
            add_step(capture, task);
            name_collective(capture, task, &count_of_group);
        }
    }
    vector_for_each (launch, &capture->launches)
        capture->losses[LOSS_NOT_RUN] += !launch->has_run && !launch->has_subtasks &&
                                         role_of_launch(capture, launch) != CANN_NO_WORK;
}
