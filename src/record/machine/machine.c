#include "record/machine/machine.h"

#include "arch/perf.h"
#include "base/file.h"
#include "base/memory.h"

#include <ctype.h>
#include <errno.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

enum { HIGHEST_WORKING_PARANOIA = 2 };

static bool has_nohz_full_cpus(void) {
    SCOPED_TEXT cpus = {0};
    return read_file("/sys/devices/system/cpu/nohz_full", &cpus) &&
           isdigit((unsigned char)text_string(&cpus)[0]);
}

static long open_idle_event(void) {
    return open_user_time_event(0, 3600 * NS_PER_SECOND);
}

static long copy_own_memory(void) {
    return raw_syscall(SYS_process_vm_readv, getpid(), NULL, 0, NULL, 0, 0);
}

// Some filters answer with SIGSYS, so a child goes first.
static bool survives(long (*call)(void)) {
    pid_t child = fork();
    if (child == 0) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
        call();
        _exit(0);
    }
    int status = 0;
    return child > 0 && (waitpid(child, &status, 0) < 0 || !WIFSIGNALED(status));
}

static char *explain_refusal(int error, bool has_seccomp) {
    SCOPED_TEXT setting = {0};
    read_file("/proc/sys/kernel/perf_event_paranoid", &setting);
    long paranoia = strtol(text_string(&setting), NULL, 10);
    if (error == EACCES && paranoia > HIGHEST_WORKING_PARANOIA)
        return string_format("kernel.perf_event_paranoid is %ld, which forbids perf events",
                             paranoia);
    if (has_seccomp)
        return string_copy("a container or sandbox (seccomp) forbids perf events");
    return string_format("the kernel refused a perf event (%s)", strerror(error));
}

static long try_idle_event(bool has_seccomp) {
    return has_seccomp && !survives(open_idle_event) ? -EPERM : open_idle_event();
}

char *perf_refusal(void) {
    bool has_seccomp = prctl(PR_GET_SECCOMP) > 0;
    SCOPED_FD int fd = (int)try_idle_event(has_seccomp);
    return fd < 0 ? explain_refusal(-fd, has_seccomp) : NULL;
}

struct clock_support clock_support_probe(bool wants_perf) {
    struct clock_support support = {.perf_fd = -1,
                                    .has_seccomp = prctl(PR_GET_SECCOMP) > 0,
                                    .has_virtual_accounting = has_nohz_full_cpus()};
    support.filter_allows_copying = support.has_seccomp && survives(copy_own_memory);
    if (!wants_perf) {
        support.timer_reason = string_copy("--clock timer was given");
    } else if (support.has_virtual_accounting) {
        support.timer_reason =
            string_copy("on a tickless (nohz_full) machine kernel time cannot be told apart");
    } else {
        long fd = try_idle_event(support.has_seccomp);
        if (fd >= 0)
            support.perf_fd = (int)fd;
        else
            support.timer_reason = explain_refusal((int)-fd, support.has_seccomp);
    }
    return support;
}

void clock_support_deinit(struct clock_support *support) {
    close_at_scope_end(&support->perf_fd);
    free(support->timer_reason);
}

struct machine_usage machine_usage_read(void) {
    enum { IDLE = 3, WAITING_FOR_DISK = 4, STOLEN = 7, FIELD_COUNT = 8 };
    struct machine_usage usage = {0};
    SCOPED_TEXT statistics = {0};
    if (!read_file("/proc/stat", &statistics) || !string_starts_with(statistics.bytes, "cpu "))
        return usage;
    char *next = statistics.bytes + strlen("cpu ");
    for (int field = 0; field < FIELD_COUNT; field++) {
        int64_t ns = strtoll(next, &next, 10) * (NS_PER_SECOND / sysconf(_SC_CLK_TCK));
        usage.busy_ns += field == IDLE || field == WAITING_FOR_DISK ? 0 : ns;
        usage.stolen_ns += field == STOLEN ? ns : 0;
    }
    return usage;
}

int64_t usable_cpus_idle_ns(void) {
    enum { IDLE_FIELD = 4 }; // after the CPU's number, and its user, nice and system time
    SCOPED_TEXT statistics = {0};
    cpu_set_t cpus;
    if (sched_getaffinity(0, sizeof cpus, &cpus) != 0 || !read_file("/proc/stat", &statistics))
        return 0;
    int64_t ticks = 0;
    for (char *at = statistics.bytes; at && (at = strstr(at, "\ncpu"));) {
        int64_t fields[IDLE_FIELD + 1];
        at += strlen("\ncpu");
        for (size_t i = 0; i < ARRAY_COUNT(fields); i++)
            fields[i] = strtoll(at, &at, 10);
        ticks += CPU_ISSET(fields[0], &cpus) ? fields[IDLE_FIELD] : 0;
    }
    return ticks * (NS_PER_SECOND / sysconf(_SC_CLK_TCK));
}
