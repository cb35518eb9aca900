#include "record/attach.h"

#include "base/safe/clock.h"
#include "record/remote/permission.h"
#include "record/watch/snapshot.h"
#include "record/watch/watcher.h"

#include <signal.h>

enum { LONGEST_WAIT_NS = 20 * 1000 * 1000 };

static sigset_t ending_signals(void) {
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGINT);
    sigaddset(&set, SIGTERM);
    sigaddset(&set, SIGQUIT);
    struct sigaction hangup;
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN) // as under nohup
        sigaddset(&set, SIGHUP);
    return set;
}

// Ctrl-Z too, which could stop auger while it holds one of the program's threads.
static sigset_t hold_signals(void) {
    sigset_t held = ending_signals(), before;
    sigaddset(&held, SIGTSTP);
    sigaddset(&held, SIGTTOU);
    sigprocmask(SIG_BLOCK, &held, &before);
    signal(SIGXFSZ, SIG_IGN);
    return before;
}

static void release_signals(const sigset_t *before) {
    sigset_t dropped = ending_signals();
    sigaddset(&dropped, SIGTSTP);
    while (sigtimedwait(&dropped, NULL, &(struct timespec){0}) > 0)
        continue;
    sigprocmask(SIG_SETMASK, before, NULL);
}

static struct error *find_process(pid_t *pid, bool needs_stops) {
    // `top -H` and `ps -L` show the ids of threads.
    int64_t process = proc_status_number(*pid, "Tgid", 0);
    *pid = process > 0 ? (pid_t)process : *pid;
    if (*pid == getpid())
        return error_create("process %d is auger itself: name the program's", *pid);
    return check_readable(*pid, needs_stops);
}

static struct error *begin(struct record_options options, pid_t pid, struct recording *recording) {
    SCOPED_TEXT command = {0};
    if (proc_read(pid, "cmdline", &command) && !command.length)
        proc_thread_name(pid, &command);
    SCOPED_FREE char **words = proc_split_words(&command);
    options.command = words;
    options.rate_hz = options.rate_hz ?: watcher_default_rate_hz(options.samples_waits);
    TRY(recording_begin(&options, false, recording));
    raise_descriptor_limit();
    // Python's file names may be relative to it.
    SCOPED_FREE char *folder = proc_link(pid, "cwd");
    if (folder)
        stream_add_property(&recording->log.stream, PROPERTY_WORKING_FOLDER, folder);
    return NULL;
}

struct error *record_attached(const struct record_options *options, pid_t pid, bool says_so,
                              struct recording *recording) {
    SCOPED(release_signals) sigset_t before = hold_signals();
    TRY(find_process(&pid, true));
    TRY(begin(*options, pid, recording));
    struct watch_settings settings = recording_watch_settings(options, recording, pid);
    struct watcher *watcher;
    struct error *error = watcher_start(&settings, &watcher);
    if (error) {
        recording_abandon(recording);
        return error;
    }
    if (says_so && !options->duration_ns)
        print_warning("sampling process %d until it ends: press Ctrl-C to stop sooner", pid);
    sigset_t ending = ending_signals();
    while (!watcher_is_done(watcher)) {
        int64_t wait_ns = recording_poll(recording);
        if (sigtimedwait(&ending, NULL,
                         &(struct timespec){.tv_nsec = MIN(wait_ns, LONGEST_WAIT_NS)}) > 0)
            break;
    }
    int64_t end_ns = monotonic_ns();
    watcher_finish(watcher);
    recording_finish(recording, settings.deadline_ns ? MIN(end_ns, settings.deadline_ns) : end_ns);
    return NULL;
}

// Of what `pgrep` listed, some may have ended since.
static struct error *keep_readable(const pid_list *pids, pid_list *readable) {
    SCOPED_ERROR struct error *first_error = NULL;
    for (size_t i = 0; i < pids->count; i++) {
        pid_t pid = pids->items[i];
        SCOPED_ERROR struct error *error = find_process(&pid, false);
        if (!error)
            vector_push(readable, pid);
        else if (!first_error)
            first_error = TAKE(error);
    }
    size_t lost_count = pids->count - readable->count;
    if (!readable->count)
        return TAKE(first_error);
    if (lost_count > 1)
        print_warning("%zu processes are left out. The first: %s", lost_count,
                      first_error->message);
    else if (first_error)
        print_warning("%s", first_error->message);
    return NULL;
}

struct error *record_snapshot(const struct record_options *options, const pid_list *pids,
                              struct recording *recording) {
    SCOPED(release_signals) sigset_t before = hold_signals();
    SCOPED_PID_LIST readable = {0};
    TRY(keep_readable(pids, &readable));
    TRY(begin(*options, *readable.items, recording));
    stream_add_number(&recording->log.stream, PROPERTY_IS_SNAPSHOT, 1);
    struct watch_settings settings = recording_watch_settings(options, recording, *readable.items);
    watch_snapshot(&settings, &readable);
    recording_finish(recording, monotonic_ns());
    return NULL;
}
