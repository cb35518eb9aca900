// A folder that msprof has not exported, read as its database would be.
#include "formats/msprof_raw/read.h"
#include "formats/read/msprof/run.h"
#include "profile/model/notes.h"

static string_id copy_string(struct msprof_run *run, const struct capture *capture, string_id id) {
    return profile_intern(run->profile, capture_string(capture, id));
}

static void add_task(struct msprof_run *run, const struct capture *capture,
                     const struct cann_task *task) {
    const struct cann_launch *launch = task_launch(capture, task);
    const struct cann_operator *operation = task_operator(capture, task);
    bool is_kernel = task->role == CANN_KERNEL;
    msprof_add_task(
        run, (struct msprof_task){
                 .start_ns = task->start_ns,
                 .end_ns = task->end_ns,
                 .device = task->device,
                 .stream = task->stream,
                 .name = profile_intern(run->profile, task_name(capture, task)),
                 .type = operation && is_kernel ? copy_string(run, capture, operation->type) : 0,
                 .connection = launch ? launch->call : NO_INDEX,
                 .has_connection = launch != NULL,
                 .kind = is_kernel ? TASK_KERNEL : TASK_COPY});
}

static void add_collective(struct msprof_run *run, const struct capture *capture,
                           const struct cann_collective *collective) {
    const struct cann_operator *operation = &capture->operators.items[collective->operation];
    msprof_add_task(run, (struct msprof_task){.start_ns = collective->start_ns,
                                              .end_ns = collective->end_ns,
                                              .device = collective->device,
                                              .name = copy_string(run, capture, collective->name),
                                              .type = copy_string(run, capture, operation->type),
                                              .group = copy_string(run, capture, collective->group),
                                              .connection = operation->call,
                                              .has_connection = true,
                                              .kind = TASK_COLLECTIVE});
}

struct error *msprof_read_raw(const char *folder, struct msprof_run *run) {
    SCOPED_CAPTURE capture = {0};
    TRY(capture_read(folder, &capture));
    run->pid = capture.pid;
    run->host = copy_string(run, &capture, capture.host);
    run->has_rank = capture.rank >= 0;
    run->rank = capture.rank;
    vector_for_each (task, &capture.tasks)
        if (task->role == CANN_KERNEL || task->role == CANN_COPY)
            add_task(run, &capture, task);
    vector_for_each (collective, &capture.collectives)
        if (collective->end_ns)
            add_collective(run, &capture, collective);
    SCOPED_FREE bool *launches = NEW_ARRAY(bool, capture.calls.count);
    vector_for_each (launch, &capture.launches)
        if (launch->call != NO_INDEX)
            launches[launch->call] = true;
    vector_deinit(&capture.tasks);
    vector_deinit(&capture.launches);
    vector_reserve(&run->calls, capture.calls.count);
    for (size_t i = 0; i < capture.calls.count; i++) {
        const struct cann_call *call = &capture.calls.items[i];
        uint32_t added = msprof_add_call(run, capture.pid, call->thread,
                                         copy_string(run, &capture, cann_call_name(call)),
                                         call->start_ns, call->end_ns);
        if (launches[i] && added != NO_CALL)
            id_map_set(&run->launchers, i, added);
    }
    SCOPED_FREE char *losses = capture_describe_losses(&capture, folder);
    if (losses)
        profile_add_note(run->profile, NOTE_UNUSABLE_ROWS, "%s", losses);
    return NULL;
}
