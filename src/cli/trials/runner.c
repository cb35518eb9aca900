#include "cli/trials/runner.h"

#include "base/file.h"
#include "base/safe/clock.h"
#include "cli/files/scratch_folder.h"
#include "record/launch/launch.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

// For a launcher such as mpirun to end what it has started.
#define GRACE_NS (3 * NS_PER_SECOND)

struct error *runner_init(struct runner *runner, char *const *command) {
    *runner = (struct runner){command, .input_start = lseek(STDIN_FILENO, 0, SEEK_CUR)};
    TRY(make_scratch_folder(&runner->folder));
    struct stat status;
    bool is_open = fstat(STDIN_FILENO, &status) == 0;
    if (!is_open || isatty(STDIN_FILENO))
        runner->input = string_copy("/dev/null");
    else if (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode))
        runner->input = path_join(runner->folder, "input");
    return NULL;
}

void runner_deinit(struct runner *runner) {
    remove_scratch_folder(&runner->folder);
    free(runner->input);
}

static struct error *cannot(const char *what) {
    return error_create("cannot %s (%s): check `ulimit -a`, and the room in TMPDIR", what,
                        strerror(errno));
}

// A pipe can be read only once, and may never end. So the first run gets it through a process that
// keeps a copy of as much as that run takes.
static struct error *start_copying_input(const struct runner *runner, pid_t *copier, int *input) {
    SCOPED_FD int copy = open(runner->input, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    int ends[2];
    if (copy < 0 || pipe2(ends, O_CLOEXEC) != 0)
        return cannot("keep the input");
    SCOPED_FD int writing = ends[1];
    *input = ends[0];
    *copier = fork();
    if (*copier)
        return *copier < 0 ? cannot("start a process") : NULL;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    close(*input);
    char bytes[1 << 16];
    for (ssize_t size; (size = read(STDIN_FILENO, bytes, sizeof bytes)) > 0;)
        if (!write_fully(copy, bytes, size) || !write_fully(writing, bytes, size))
            _exit(errno == EPIPE ? 0 : errno);
    _exit(0);
}

static struct error *finish_copying_input(pid_t copier) {
    int status = 0;
    kill(copier, SIGKILL);
    waitpid(copier, &status, 0);
    errno = WIFEXITED(status) ? WEXITSTATUS(status) : 0;
    return errno ? cannot("keep the input") : NULL;
}

struct error *runner_record(struct runner *runner, struct recording *recording) {
    pid_t copier = 0;
    SCOPED_FD int input = -1;
    if (runner->input && string_starts_with(runner->input, runner->folder))
        TRY(start_copying_input(runner, &copier, &input));
    else if (runner->input)
        input = open(runner->input, O_RDONLY | O_CLOEXEC);
    if (input >= 0)
        dup2(input, STDIN_FILENO);
    SCOPED_FD int own_output = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    dup2(STDERR_FILENO, STDOUT_FILENO);
    SCOPED_FREE char *output = path_join(runner->folder, "recording");
    struct record_options options = {
        .output = output, .command = runner->command, .keeps_standard_streams = true};
    SCOPED_ERROR struct error *error = record_launched(&options, recording);
    dup2(own_output, STDOUT_FILENO);
    if (copier)
        TRY(finish_copying_input(copier));
    return TAKE(error);
}

// In a group of its own, so that all of it can be ended.
static void become_run(const struct runner *runner, const struct trial *trial, int output,
                       int messages) {
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    signals_hand_on(&runner->inherited);
    if (runner->input)
        dup2(open(runner->input, O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    else
        lseek(STDIN_FILENO, runner->input_start, SEEK_SET);
    dup2(output, STDOUT_FILENO);
    dup2(messages, STDERR_FILENO);
    vector_for_each (variable, &trial->variables)
        putenv(*variable);
    struct error *error = become_command(runner->command);
    print_warning("%s", error->message);
    _exit(error->exit_status);
}

enum run_end { RUN_ENDED, RUN_OVERRAN, RUN_INTERRUPTED };

static bool has_ended(pid_t pid) {
    siginfo_t ended = {0};
    return waitid(P_PID, pid, &ended, WEXITED | WNOHANG | WNOWAIT) != 0 || ended.si_pid;
}

// As under nohup.
static bool is_ignored(int number) {
    struct sigaction action;
    return sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN;
}

// The process stays a zombie, so that its group's number stays its own.
static enum run_end wait_until(struct runner *runner, pid_t pid, int64_t deadline_ns) {
    static const int awaited[] = {SIGCHLD, SIGINT, SIGQUIT, SIGTERM, SIGHUP};
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < ARRAY_COUNT(awaited); i++)
        if (!is_ignored(awaited[i]))
            sigaddset(&set, awaited[i]);
    while (!has_ended(pid)) {
        int64_t left_ns = deadline_ns - monotonic_ns();
        if (left_ns <= 0)
            return RUN_OVERRAN;
        struct timespec left = timespec_from_ns(left_ns);
        int number = sigtimedwait(&set, NULL, &left);
        if (number > 0 && number != SIGCHLD) {
            runner->ending_signal = number;
            return RUN_INTERRUPTED;
        }
    }
    return RUN_ENDED;
}

char *describe_ending(int wait_status) {
    return WIFSIGNALED(wait_status)
               ? string_format("was killed by signal %d (%s)", WTERMSIG(wait_status),
                               strsignal(WTERMSIG(wait_status)))
               : string_format("exited with status %d", WEXITSTATUS(wait_status));
}

// With the last line of its messages that speaks of an error, or else the very last.
static char *describe_failure(int wait_status, int messages) {
    enum { LONGEST_QUOTE = 160 };
    SCOPED_FREE char *ending = describe_ending(wait_status);
    struct printed printed = {0};
    printed_read(messages, &printed);
    SCOPED_TEXT text = printed.text;
    while (text.length && strchr(" \t\r\n", text.bytes[text.length - 1]))
        text_truncate(&text, text.length - 1);
    const char *quote = NULL;
    bool has_error = false, is_announced = false;
    char *rest = text.length ? text.bytes : NULL;
    for (const char *line; (line = strsep(&rest, "\n"));) {
        const char *word = strcasestr(line, "error");
        bool is_error = is_announced || (word && !isalpha((unsigned char)word[strlen("error")]));
        if (is_error || !has_error)
            quote = line + strspn(line, " \t");
        has_error |= is_error;
        is_announced = is_error && (!*line || string_ends_with(line, ":"));
    }
    return quote ? string_format("%s, after \"%.*s\"", ending, LONGEST_QUOTE, quote) : TAKE(ending);
}

static double seconds_of(struct timeval time) {
    return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

static int new_scratch_file(const struct runner *runner) {
    SCOPED_FREE char *path = path_join(runner->folder, "printed");
    int fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    unlink(path);
    return fd;
}

struct error *runner_time(struct runner *runner, struct trial *trial, size_t round,
                          double limit_seconds) {
    SCOPED_FD int output = new_scratch_file(runner), messages = new_scratch_file(runner);
    if (output < 0 || messages < 0)
        return cannot("keep the command's output");
    int64_t start_ns = monotonic_ns();
    pid_t pid = fork();
    if (pid < 0)
        return cannot("start a process");
    if (pid == 0)
        become_run(runner, trial, output, messages);
    setpgid(pid, pid);
    enum run_end end = wait_until(runner, pid, start_ns + (int64_t)(limit_seconds * NS_PER_SECOND));
    double elapsed_seconds = (double)(monotonic_ns() - start_ns) / NS_PER_SECOND;
    if (end != RUN_ENDED) {
        kill(-pid, SIGTERM);
        wait_until(runner, pid, monotonic_ns() + GRACE_NS);
        kill(-pid, SIGKILL);
    }
    int wait_status = 0;
    struct rusage usage = {0};
    wait4(pid, &wait_status, 0, &usage);
    if (end == RUN_OVERRAN)
        trial->overran_seconds = elapsed_seconds;
    if (end == RUN_ENDED && wait_status)
        trial->failure = describe_failure(wait_status, messages);
    if (end != RUN_ENDED || wait_status)
        return NULL;
    vector_push(&trial->runs,
                (struct timed_run){round, elapsed_seconds,
                                   seconds_of(usage.ru_utime) + seconds_of(usage.ru_stime),
                                   1024.0 * (double)usage.ru_maxrss});
    vector_push(&trial->printed, (struct printed){0});
    printed_read(output, vector_last(&trial->printed));
    return NULL;
}
