// Safe in a signal handler: no allocation, no exit.
#include "agent/compat/own_result.h"

#include "agent/state/gate.h"
#include "stream/definitions.h"
#include "stream/properties.h"

#include <errno.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/utsname.h>

static struct stream_writer run; // its mapping's lock tells others that the folder is in use
static int64_t identity;
static bool is_temporary;
static struct path folder, scratch;

// The kernel's own count shows how much was missed, as in a thread that blocks the signal.
static struct cpu_times { int64_t user_ns, system_ns, queued_ns; } times_at_start;
static int64_t counted_queued_ns;

// The file holds a thread's CPU time, and then its time in the run queue.
static void count_queue_time(long tasks, const char *tid) {
    char line[64] = "";
    CLOSED_AT_END long folder_fd = *tid == '.' ? -1 : open_at(tasks, tid, O_RDONLY | O_DIRECTORY);
    CLOSED_AT_END long fd = open_at(folder_fd, "schedstat", O_RDONLY);
    raw_syscall(SYS_read, fd, line, sizeof line - 1);
    const char *digit = line;
    while (*digit && *digit++ != ' ')
        continue;
    int64_t queued_ns = 0;
    for (; *digit >= '0' && *digit <= '9'; digit++)
        queued_ns = 10 * queued_ns + (*digit - '0');
    counted_queued_ns += queued_ns;
}

static struct cpu_times cpu_times_so_far(void) {
    static const int whose[] = {RUSAGE_SELF, RUSAGE_CHILDREN};
    CLOSED_AT_END long tasks = open_folder("/proc/self/task");
    counted_queued_ns = 0;
    visit_names(tasks, count_queue_time);
    struct cpu_times times = {.queued_ns = counted_queued_ns};
    for (size_t i = 0; i < ARRAY_COUNT(whose); i++) {
        struct rusage usage = {0};
        raw_syscall(SYS_getrusage, whose[i], &usage);
        times.user_ns += usage.ru_utime.tv_sec * NS_PER_SECOND + usage.ru_utime.tv_usec * NS_PER_US;
        times.system_ns +=
            usage.ru_stime.tv_sec * NS_PER_SECOND + usage.ru_stime.tv_usec * NS_PER_US;
    }
    return times;
}

static bool has_writer(long fd) {
    return raw_syscall(SYS_flock, fd, LOCK_EX | LOCK_NB) == -EWOULDBLOCK;
}

static void remove_stream(long raw, const char *name) {
    if (text_ends_with(name, STREAM_SUFFIX))
        raw_syscall(SYS_unlinkat, raw, name, 0);
}

static void trim(long fd) {
    struct stream_header header;
    if (raw_syscall(SYS_pread64, fd, &header, sizeof header, 0) == sizeof header &&
        header.used_bytes >= sizeof header)
        raw_syscall(SYS_ftruncate, fd, header.used_bytes);
}

// Where locks do not work, nothing is known of other processes' streams.
static void trim_if_finished(long raw, const char *name) {
    CLOSED_AT_END long fd = text_ends_with(name, STREAM_SUFFIX) ? open_at(raw, name, O_RDWR) : -1;
    if (fd >= 0 && raw_syscall(SYS_flock, fd, LOCK_EX | LOCK_NB) == 0)
        trim(fd);
}

void own_result_trim_stream(void) {
    char name[64];
    struct short_text text = short_text_over(name, sizeof name);
    short_text_add_number(&text, agent.process->pid, 10);
    short_text_add_char(&text, '-');
    short_text_add_number(&text, agent.process->start_ns, 16);
    PATH_SET(&scratch, agent.settings.folder, "/", name, STREAM_SUFFIX);
    CLOSED_AT_END long fd = open_at(AT_FDCWD, scratch.text, O_RDWR);
    trim(fd);
}

static void ignore_for_git(long raw) {
    CLOSED_AT_END long fd =
        is_temporary ? -1 : open_at(raw, "../" GIT_IGNORE_NAME, O_WRONLY | O_CREAT | O_EXCL);
    if (fd >= 0)
        write_all(fd, GIT_IGNORE_TEXT, sizeof GIT_IGNORE_TEXT - 1);
}

// Ranks that start together may all ask for one name. Closing the folder ends the turn.
static void wait_for_turn(long raw) {
    enum { MOST_WAITS = 2000 };
    for (int i = 0; i < MOST_WAITS && has_writer(raw); i++)
        raw_syscall(SYS_nanosleep, &(struct timespec){.tv_nsec = NS_PER_MS}, NULL);
}

static bool is_in_use(long raw) {
    CLOSED_AT_END long fd = open_at(raw, RUN_STREAM_NAME, O_RDWR);
    return fd >= 0 && has_writer(fd);
}

static bool is_tickless(void) {
    char first = 0;
    CLOSED_AT_END long fd = open_at(AT_FDCWD, "/sys/devices/system/cpu/nohz_full", O_RDONLY);
    return raw_syscall(SYS_read, fd, &first, 1) == 1 && first >= '0' && first <= '9';
}

static bool open_run_stream(const char *raw_path) {
    struct stream_header header = {.pid = (pid_t)raw_syscall(SYS_getpid),
                                   .start_ns = agent_clock_ns(CLOCK_MONOTONIC),
                                   .start_realtime_ns = identity = agent_clock_ns(CLOCK_REALTIME),
                                   .tick_ns = agent.tick_ns};
    static struct path path;
    if (!PATH_SET(&path, raw_path, "/" RUN_STREAM_NAME) ||
        stream_writer_open(&run, path.text, &header) != 0)
        return false;
    struct stream_control *control = stream_claim(&run, sizeof *control);
    if (control)
        stream_commit(control, ENTRY_CONTROL);
    else
        stream_writer_close(&run);
    return control != NULL;
}

static void choose_settings(const char *raw_path, pid_t owner, int rate_hz) {
    uint64_t clock = is_tickless() ? SETTING_VIRTUAL_ACCOUNTING : SETTING_USES_PERF;
    agent_stand_alone(clock | (rate_hz ? 0 : SETTING_STEPS_DOWN), rate_hz, owner, raw_path);
}

static void describe_run(void) {
    struct utsname system;
    if (agent.settings.flags & SETTING_VIRTUAL_ACCOUNTING)
        stream_add_property(&run, PROPERTY_TIMER_REASON,
                            "on a tickless (nohz_full) machine kernel time cannot be told apart");
    stream_add_property(&run, PROPERTY_COMMAND, agent.command);
    if (raw_syscall(SYS_getcwd, scratch.text, sizeof scratch.text) > 0)
        stream_add_property(&run, PROPERTY_WORKING_FOLDER, scratch.text);
    if (raw_syscall(SYS_uname, &system) == 0)
        stream_add_property(&run, PROPERTY_HOST, system.nodename);
    if (scalable_vector_bits())
        stream_add_number(&run, PROPERTY_VECTOR_BITS, scalable_vector_bits());
    stream_add_number(&run, PROPERTY_RATE_HZ, agent.settings.rate_hz);
    stream_add_number(&run, PROPERTY_COMMAND_PID, agent.settings.command_pid);
}

enum result_outcome own_result_create(const char *file, int rate_hz) {
    is_temporary = !file;
    if (file)
        PATH_SET(&folder, file, FULL_RESULT_SUFFIX);
    else
        PATH_SET(&folder, "/tmp/auger-", digits_of(raw_syscall(SYS_getpid)).text, "-",
                 digits_of(agent_clock_ns(CLOCK_REALTIME)).text);
    if (raw_syscall(SYS_mkdirat, AT_FDCWD, folder.text, file ? 0777 : 0700) != 0 && !file)
        return RESULT_FAILED;
    if (!folder.text[0] || !PATH_SET(&scratch, folder.text, "/" RAW_FOLDER_NAME))
        return RESULT_FAILED;
    raw_syscall(SYS_mkdirat, AT_FDCWD, scratch.text, 0777);
    CLOSED_AT_END long raw = open_at(AT_FDCWD, scratch.text, O_RDONLY | O_DIRECTORY | O_NOFOLLOW);
    if (raw < 0)
        return RESULT_FAILED;
    wait_for_turn(raw);
    if (is_in_use(raw))
        return RESULT_IN_USE;
    visit_names(raw, remove_stream);
    raw_syscall(SYS_unlinkat, raw, "../" DATABASE_FILE_NAME, 0);
    ignore_for_git(raw);
    if (!open_run_stream(scratch.text))
        return RESULT_FAILED;
    choose_settings(scratch.text, run.header->pid, rate_hz);
    describe_run();
    times_at_start = cpu_times_so_far();
    return RESULT_MADE;
}

// 0 if unknown. The line is "PID (NAME) STATE PARENT ...", and NAME may hold anything.
static pid_t parent_of(pid_t pid) {
    char line[128] = "";
    PATH_SET(&scratch, "/proc/", digits_of(pid).text, "/stat");
    CLOSED_AT_END long fd = open_at(AT_FDCWD, scratch.text, O_RDONLY);
    long at = raw_syscall(SYS_read, fd, line, sizeof line - sizeof ") S ");
    while (at > 0 && line[at] != ')')
        at--;
    pid_t parent = 0;
    for (const char *digit = line + at + strlen(") S "); at > 0 && *digit >= '0' && *digit <= '9';
         digit++)
        parent = 10 * parent + (*digit - '0');
    return parent;
}

static bool is_ancestor(pid_t wanted) {
    enum { MOST_GENERATIONS = 64 };
    pid_t pid = (pid_t)raw_syscall(SYS_getppid);
    for (int i = 0; i < MOST_GENERATIONS && pid && pid != wanted; i++)
        pid = parent_of(pid);
    return pid && pid == wanted;
}

bool own_result_join(const char *file, int rate_hz) {
    struct stream_header header;
    PATH_SET(&folder, file, FULL_RESULT_SUFFIX "/" RAW_FOLDER_NAME);
    CLOSED_AT_END long raw = open_folder(folder.text);
    CLOSED_AT_END long fd = raw < 0 ? raw : open_at(raw, RUN_STREAM_NAME, O_RDWR);
    if (raw_syscall(SYS_pread64, fd, &header, sizeof header, 0) != sizeof header ||
        !is_ancestor(header.pid) || !has_writer(fd))
        return false;
    choose_settings(folder.text, header.pid, rate_hz);
    return true;
}

int64_t own_result_identity(void) {
    return identity;
}

void own_result_finish(void) {
    int64_t now_ns = agent_clock_ns(CLOCK_MONOTONIC);
    control_change(control_in_page(run.header), CONTROL_STOPPED, now_ns);
    struct cpu_times times = cpu_times_so_far();
    stream_add_number(&run, PROPERTY_USER_NS, times.user_ns - times_at_start.user_ns);
    stream_add_number(&run, PROPERTY_SYSTEM_NS, times.system_ns - times_at_start.system_ns);
    if (times.queued_ns > times_at_start.queued_ns)
        stream_add_number(&run, PROPERTY_QUEUED_NS, times.queued_ns - times_at_start.queued_ns);
    run.header->end_ns = now_ns;
    stream_writer_close(&run);
    CLOSED_AT_END long raw = open_folder(agent.settings.folder);
    visit_names(raw, is_temporary ? remove_stream : trim_if_finished);
    if (is_temporary) {
        raw_syscall(SYS_unlinkat, AT_FDCWD, agent.settings.folder, AT_REMOVEDIR);
        raw_syscall(SYS_unlinkat, AT_FDCWD, folder.text, AT_REMOVEDIR);
    }
}
