#include "record/recording.h"

#include "base/safe/clock.h"
#include "record/launch/agent_path.h"
#include "record/launch/launch.h"
#include "record/launch/racket_command.h"
#include "record/machine/machine.h"
#include "record/machine/signal_cost.h"
#include "record/output/result_folder.h"
#include "record/watch/watcher.h"
#include "stream/reader.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>

enum {
    // Most modules appear early. Later, waking less often disturbs a full machine less.
    SHORTEST_POLL_NS = 10 * 1000 * 1000,
    LONGEST_POLL_NS = 250 * 1000 * 1000,
    POLLS_PER_AGE = 50,
    POLL_REST_FACTOR = 100,
    SIGNAL_COST_AFTER_NS = 50 * 1000 * 1000, // so that the shortest runs do not pay for it
};

static void describe_launch(struct stream_writer *stream, const struct record_options *options) {
    stream_add_number(stream, PROPERTY_RANK, options->launch.rank);
    if (options->launch.rank_count)
        stream_add_number(stream, PROPERTY_RANK_COUNT, options->launch.rank_count);
    if (options->launch.job[0])
        stream_add_property(stream, PROPERTY_JOB, options->launch.job);
    if (options->recorded_ranks)
        stream_add_property(stream, PROPERTY_RECORDED_RANKS, options->recorded_ranks);
}

struct error *recording_begin(const struct record_options *options, bool is_launched,
                              struct recording *recording) {
    recording->folder_existed = options->output && is_folder(options->output);
    recording->leaves_packing = options->leaves_packing;
    TRY(result_folder_create(options->output, &recording->folder));
    struct error *error = spool_open(recording->folder, is_launched, &recording->spool);
    if (!error)
        error = run_log_open(&recording->log, recording->spool.stream_folder, options->command);
    if (error) {
        recording_abandon(recording);
        return error;
    }
    struct stream_writer *stream = &recording->log.stream;
    recording->control = run_control_begin(stream, &options->control, options->duration_ns);
    if (spool_is_apart(&recording->spool)) {
        stream_add_property(stream, PROPERTY_STREAM_FOLDER, recording->spool.stream_folder);
        stream_add_property(stream, PROPERTY_RAW_FOLDER, recording->spool.raw_folder);
    }
    stream_add_number(stream, PROPERTY_RATE_HZ,
                      options->rate_hz ? options->rate_hz : DEFAULT_RATE_HZ);
    if (options->duration_ns)
        stream_add_number(stream, PROPERTY_DURATION_NS, options->duration_ns);
    resident_log_begin(&recording->resident, &recording->log, options->samples_allocations);
    if (options->samples_waits)
        stream_add_number(stream, PROPERTY_SAMPLES_WAITS, 1);
    for (size_t i = 0; i < options->counters.count; i++)
        stream_add_property(stream, PROPERTY_COUNTER, options->counters.names[i]);
    if (options->ignores_children)
        stream_add_number(stream, PROPERTY_IGNORES_CHILDREN, 1);
    if (options->launch.launcher)
        describe_launch(stream, options);
    if (options->omits_python)
        stream_add_number(stream, PROPERTY_NO_PYTHON, 1);
    vector_for_each (property, &options->properties)
        stream_add_property(stream, property->key, property->value);
    if (options->omits_source)
        stream_add_number(stream, PROPERTY_NO_SOURCE, 1);
    spool_poll(&recording->spool); // by which a reader finds the rest
    return NULL;
}

static int64_t poll_streams(struct recording *recording) {
    int64_t start_cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    stream_tail_poll(&recording->tail, recording->spool.stream_folder, false);
    int64_t rest_ns = POLL_REST_FACTOR * (clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_cpu_ns);
    spool_poll(&recording->spool);
    int64_t age_ns = monotonic_ns() - recording->log.stream.header->start_ns;
    int64_t interval_ns = MIN(MAX(age_ns / POLLS_PER_AGE, SHORTEST_POLL_NS), LONGEST_POLL_NS);
    int64_t until_change_ns = run_control_poll(&recording->control);
    return MIN(MAX(interval_ns, MIN(rest_ns, 8 * LONGEST_POLL_NS)), until_change_ns);
}

int64_t recording_poll(struct recording *recording) {
    if (monotonic_ns() >= recording->next_poll_ns) {
        int64_t wait_ns = poll_streams(recording);
        recording->next_poll_ns = monotonic_ns() + wait_ns;
    }
    int64_t next_ns = resident_log_poll(&recording->resident, &recording->tail);
    int64_t wait_ns = MIN(next_ns, recording->next_poll_ns) - monotonic_ns();
    return MAX(wait_ns, 0);
}

void recording_finish(struct recording *recording, int64_t end_ns) {
    stream_tail_poll(&recording->tail, recording->spool.stream_folder, true);
    resident_log_finish(&recording->resident);
    run_log_close(&recording->log, end_ns);
    SCOPED_ERROR struct error *error = spool_finish(&recording->spool);
    if (error)
        print_warning("%s", error->message);
    recording->can_pack = !error && !stream_tail_has_live_process(&recording->tail);
    if (!recording->leaves_packing)
        recording_pack(recording);
}

void recording_pack_aside(struct recording *recording) {
    if (recording->can_pack)
        recording->packed_streams = streams_pack_aside(recording->spool.raw_folder);
    recording->can_pack = false;
}

void recording_pack(struct recording *recording) {
    recording_pack_aside(recording);
    SCOPED_STRING_LIST paths = recording->packed_streams;
    recording->packed_streams = (string_list){0};
    vector_for_each (path, &paths)
        stream_replace_by_packed(*path);
}

void recording_abandon(struct recording *recording) {
    run_log_close(&recording->log, 0);
    if (recording->spool.stream_folder)
        error_destroy(spool_finish(&recording->spool));
    result_folder_abandon(recording->folder, recording->folder_existed);
}

void recording_deinit(struct recording *recording) {
    free(recording->folder);
    spool_deinit(&recording->spool);
    stream_tail_deinit(&recording->tail);
    resident_log_deinit(&recording->resident);
}

static struct agent_settings settings_for(const struct record_options *options,
                                          const struct recording *recording,
                                          const struct clock_support *clocks) {
    int64_t start_ns = recording->log.stream.header->start_ns;
    struct agent_settings settings = {
        .flags = (clocks->timer_reason ? 0 : SETTING_USES_PERF) |
                 (options->rate_hz ? 0 : SETTING_STEPS_DOWN) |
                 (options->ignores_children ? 0 : SETTING_FOLLOWS_CHILDREN) |
                 (options->samples_waits ? SETTING_SAMPLES_WAITS : 0) |
                 (options->samples_allocations ? SETTING_WRAPS_ALLOCATORS : 0) |
                 (options->omits_source ? SETTING_OMITS_SOURCE : 0) |
                 (clocks->has_virtual_accounting ? SETTING_VIRTUAL_ACCOUNTING : 0) |
                 (clocks->has_seccomp && (clocks->perf_fd >= 0 || options->counters.count)
                      ? SETTING_FILTER_ALLOWS_PERF
                      : 0) |
                 (clocks->filter_allows_copying ? SETTING_FILTER_ALLOWS_COPYING : 0),
        .rate_hz = options->rate_hz ? options->rate_hz : DEFAULT_RATE_HZ,
        .deadline_ns = options->duration_ns ? start_ns + options->duration_ns : 0};
    settings.counter_count =
        counters_for_each_pmu(&options->counters, PMU_FOLDER, settings.counters);
    snprintf(settings.folder, sizeof settings.folder, "%s", recording->spool.stream_folder);
    if (spool_is_apart(&recording->spool) && recording->spool.is_result_local)
        snprintf(settings.spare_folder, sizeof settings.spare_folder, "%s",
                 recording->spool.raw_folder);
    return settings;
}

// So that the other end of a pipe learns when the command closes it.
static void let_go_of_standard_streams(void) {
    int null = open("/dev/null", O_RDWR | O_CLOEXEC);
    for (int fd = STDIN_FILENO; null >= 0 && fd <= STDOUT_FILENO; fd++)
        if (!(fcntl(fd, F_GETFD) & FD_CLOEXEC))
            dup2(null, fd);
    if (null > STDERR_FILENO)
        close(null);
}

void raise_descriptor_limit(void) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

// Helpers such as Python's resource tracker end a moment after the command.
static void wait_for_remaining_processes(struct recording *recording) {
    enum { STEPS = 10 };
    for (int step = 0; step < STEPS; step++) {
        stream_tail_poll(&recording->tail, recording->spool.stream_folder, false);
        if (!stream_tail_has_live_process(&recording->tail))
            return;
        nanosleep(&(struct timespec){.tv_nsec = SHORTEST_POLL_NS}, NULL);
    }
}

struct watch_settings recording_watch_settings(const struct record_options *options,
                                               struct recording *recording, pid_t pid) {
    int64_t start_ns = recording->log.stream.header->start_ns;
    return (struct watch_settings){.pid = pid,
                                   .samples_waits = options->samples_waits,
                                   .ignores_children = options->ignores_children,
                                   .omits_source = options->omits_source,
                                   .rate_hz = options->rate_hz,
                                   .deadline_ns =
                                       options->duration_ns ? start_ns + options->duration_ns : 0,
                                   .stream_folder = recording->spool.stream_folder,
                                   .log = &recording->log,
                                   .control = recording->control.shared};
}

// Under Yama only a descendant may be read, and an orphan would cease to be one.
static bool adopts_orphans(const struct record_options *options) {
    return options->samples_waits && !options->ignores_children;
}

// Also without --wall, for the static programs that the command is or starts. NULL on failure.
static struct watcher *start_watching(const struct record_options *options,
                                      struct recording *recording, pid_t pid) {
    struct watch_settings settings = recording_watch_settings(options, recording, pid);
    settings.is_launched = true;
    settings.adopts_orphans = adopts_orphans(options);
    struct watcher *watcher = NULL;
    SCOPED_ERROR struct error *error = watcher_start(&settings, &watcher);
    if (error && options->samples_waits)
        run_log_note(&recording->log, "no-waits", "%s", error->message);
    return watcher;
}

static void follow_to_end(const struct record_options *options, const struct clock_support *clocks,
                          struct recording *recording, struct signal_relay *relay) {
    pid_t pid = relay->command;
    struct watcher *watcher = start_watching(options, recording, pid);
    int64_t measure_ns = monotonic_ns() + SIGNAL_COST_AFTER_NS;
    for (int64_t wait_ns = SHORTEST_POLL_NS; !signal_relay_wait(relay, wait_ns);) {
        if (monotonic_ns() > measure_ns) {
            stream_add_number(&recording->log.stream, PROPERTY_SIGNAL_NS,
                              signal_cost_measure_ns(clocks->perf_fd >= 0));
            measure_ns = INT64_MAX;
        }
        wait_ns = recording_poll(recording);
    }
    int64_t end_ns = monotonic_ns();
    watcher_finish(watcher);
    struct rusage usage = {0};
    wait4(pid, &recording->wait_status, 0, &usage);
    run_log_command_ended(&recording->log, recording->wait_status, &usage);
    wait_for_remaining_processes(recording);
    recording_finish(recording, end_ns);
}

static struct error *begin_elsewhere(const struct record_options *options,
                                     const struct error *trouble,
                                     const struct inherited_signals *inherited,
                                     struct recording *recording) {
    recording_deinit(recording);
    *recording = (struct recording){0};
    SCOPED_FREE char *folder = result_folder_temporary();
    struct record_options moved = *options;
    moved.output = folder;
    SCOPED_ERROR struct error *error = folder ? recording_begin(&moved, true, recording) : NULL;
    if (folder && !error) {
        recording->folder_existed = false;
        print_warning("%s. This result goes to %s", trouble->message, folder);
        return NULL;
    }
    if (folder)
        result_folder_abandon(folder, false);
    print_warning("%s. The program runs unprofiled", trouble->message);
    signals_restore(inherited);
    return become_command(options->command);
}

struct error *record_launched(const struct record_options *options, struct recording *recording) {
    SCOPED_FREE char *agent_path = NULL;
    TRY(find_agent(options->samples_allocations ? MEMORY_AGENT_NAME : AGENT_NAME, &agent_path));
    SCOPED(signals_restore) struct inherited_signals inherited;
    signals_take(&inherited);
    SCOPED(clock_support_deinit)
    struct clock_support clocks = clock_support_probe(!options->uses_timer_alone);
    SCOPED_ERROR struct error *trouble = recording_begin(options, true, recording);
    if (trouble)
        TRY(options->is_output_default ? begin_elsewhere(options, trouble, &inherited, recording)
                                       : TAKE(trouble));
    if (clocks.timer_reason)
        stream_add_property(&recording->log.stream, PROPERTY_TIMER_REASON, clocks.timer_reason);

    struct agent_settings settings = settings_for(options, recording, &clocks);
    SCOPED(racket_command_deinit) struct racket_command racket = {0};
    char *const *command =
        racket_command_for(options->command, recording->spool.raw_folder, &racket);
    if (adopts_orphans(options))
        prctl(PR_SET_CHILD_SUBREAPER, 1);
    SCOPED(signal_relay_deinit)
    struct signal_relay relay = {witness_start(agent_path, options->command)};
    struct error *error = launch_command(command, agent_path, &inherited, &settings);
    if (error) {
        recording_abandon(recording);
        return error;
    }
    signal_relay_begin(&relay, (pid_t)settings.command_pid);
    stream_add_number(&recording->log.stream, PROPERTY_COMMAND_PID, settings.command_pid);
    if (!options->keeps_standard_streams) {
        let_go_of_standard_streams();
        raise_descriptor_limit();
    }
    if (options->on_launch)
        options->on_launch(recording->spool.stream_folder, options->on_launch_context);
    follow_to_end(options, &clocks, recording, &relay);
    return NULL;
}
