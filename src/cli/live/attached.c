#include "cli/live/attached.h"

#include "record/attach.h"
#include "stream/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

// In a group of its own, so that Ctrl-Z never stops it while it holds one of the program's threads.
static int record_as_child(const struct record_options *options, pid_t target, pid_t parent) {
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    signal(SIGPIPE, SIG_IGN);
    SCOPED(recording_deinit) struct recording recording = {0};
    SCOPED_ERROR struct error *error =
        getppid() == parent ? record_attached(options, target, false, &recording) : NULL;
    if (error)
        fputs(error->message, stderr);
    return error ? EXIT_STATUS_FAILURE : 0;
}

static bool has_begun(const char *folder) {
    SCOPED_FREE char *raw = path_join(folder, RAW_FOLDER_NAME);
    SCOPED_STRING_LIST names = stream_folder_list(raw);
    return names.count > 1; // the run's own stream, and a process's
}

struct error *recorder_start(struct attached_recorder *recorder,
                             const struct record_options *options, pid_t target) {
    enum { STEP_MS = 20, MOST_STEPS = 100 };
    int ends[2];
    pid_t parent = getpid(), child = pipe2(ends, O_CLOEXEC) == 0 ? fork() : -1;
    if (child < 0)
        return error_create("cannot start a process (%s): try again", strerror(errno));
    if (child == 0) {
        dup2(ends[1], STDERR_FILENO);
        _exit(record_as_child(options, target, parent));
    }
    close(ends[1]);
    *recorder = (struct attached_recorder){child, ends[0]};
    int status = 0;
    for (int step = 0; step < MOST_STEPS && recorder->pid && !has_begun(options->output); step++) {
        poll(NULL, 0, STEP_MS);
        if (waitpid(child, &status, WNOHANG) == child)
            recorder->pid = 0;
    }
    if (status == 0)
        return NULL;
    SCOPED_TEXT message = {0};
    read_to_end(recorder->messages, &message);
    return error_create("%s", message.length ? message.bytes
                                             : "the recorder failed: try `auger record -p`");
}

void recorder_stop(struct attached_recorder *recorder) {
    SCOPED_TEXT messages = {0};
    if (recorder->pid)
        kill(recorder->pid, SIGTERM);
    if (recorder->messages > 0) {
        read_to_end(recorder->messages, &messages);
        close(recorder->messages);
    }
    if (recorder->pid)
        waitpid(recorder->pid, NULL, 0);
    fputs(text_string(&messages), stderr);
    *recorder = (struct attached_recorder){0};
}
