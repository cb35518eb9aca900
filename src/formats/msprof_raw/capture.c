#include "formats/msprof_raw/capture.h"

void capture_deinit(struct capture *capture) {
    string_pool_deinit(&capture->strings);
    vector_deinit(&capture->devices);
    vector_deinit(&capture->calls);
    vector_deinit(&capture->operators);
    vector_deinit(&capture->collectives);
    vector_deinit(&capture->transfers);
    vector_deinit(&capture->copies);
    vector_deinit(&capture->launches);
    vector_deinit(&capture->tasks);
    id_map_deinit(&capture->transfer_of_step);
}

char *capture_describe_losses(const struct capture *capture, const char *folder) {
    static const char *const words[LOSS_COUNT] = {
        [LOSS_DAMAGED] = "cut, damaged or missing records",
        [LOSS_UNPAIRED] = "starts and ends without their other half",
        [LOSS_UNLAUNCHED] = "device tasks without a launch",
        [LOSS_NOT_RUN] = "launched kernels and copies without a device task",
        [LOSS_OUTSIDE_A_CALL] = "operator records outside any call",
        [LOSS_UNNAMED] = "numbers without a name",
    };
    SCOPED_TEXT list = {0};
    for (int loss = 0; loss < LOSS_COUNT; loss++)
        if (capture->losses[loss])
            text_printf(&list, "%s%s: %zu", list.length ? "; " : "", words[loss],
                        capture->losses[loss]);
    if (!list.length)
        return NULL;
    return string_format("some records in %s do not match, and the rest were read (%s): check that "
                         "the folder was copied whole, after the job had ended",
                         folder, list.bytes);
}

const struct cann_launch *task_launch(const struct capture *capture, const struct cann_task *task) {
    return task->launch == NO_INDEX ? NULL : &capture->launches.items[task->launch];
}

const struct cann_operator *task_operator(const struct capture *capture,
                                          const struct cann_task *task) {
    const struct cann_launch *launch = task_launch(capture, task);
    return launch && launch->operation != NO_INDEX ? &capture->operators.items[launch->operation]
                                                   : NULL;
}

static const char *hardware_type_name(const struct cann_task *task) {
    static const char *const tasks[] = {
        "AI_CORE",          "AI_CPU",         "AIV_SQE",           "PLACE_HOLDER_SQE",
        "EVENT_RECORD_SQE", "EVENT_WAIT_SQE", "NOTIFY_RECORD_SQE", "NOTIFY_WAIT_SQE",
        "WRITE_VALUE_SQE",  [11] = "SDMA_SQE"};
    static const char *const subtasks[] = {"AIC",           "AIV",         [3] = "Notify Wait",
                                           "Notify Record", "Write Value", "MIX_AIC",
                                           "MIX_AIV",       "SDMA",        [12] = "AI_CPU"};
    bool is_subtask = task->context != NO_CONTEXT;
    size_t count = is_subtask ? ARRAY_COUNT(subtasks) : ARRAY_COUNT(tasks);
    const char *name =
        task->hardware_type < count ? (is_subtask ? subtasks : tasks)[task->hardware_type] : NULL;
    return name ?: "OTHER";
}

const char *task_type_name(const struct capture *capture, const struct cann_task *task) {
    const struct cann_launch *launch = task_launch(capture, task);
    const char *type = launch ? capture_string(capture, launch->type) : NULL;
    return !type || string_equals(type, "FFTS_PLUS") ? hardware_type_name(task) : type;
}

const char *task_name(const struct capture *capture, const struct cann_task *task) {
    const struct cann_operator *operation = task_operator(capture, task);
    const struct cann_launch *launch = task_launch(capture, task);
    string_id name = operation && operation->name ? operation->name : launch ? launch->kernel : 0;
    return name && task->role == CANN_KERNEL ? capture_string(capture, name)
                                             : task_type_name(capture, task);
}

const char *task_core_name(const struct capture *capture, const struct cann_task *task) {
    const struct cann_operator *operation = task_operator(capture, task);
    return operation && operation->core && task->role == CANN_KERNEL
               ? capture_string(capture, operation->core)
               : task_type_name(capture, task);
}
