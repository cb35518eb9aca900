#include "record/remote/permission.h"

#include "base/file.h"
#include "record/remote/page_cache.h"
#include "record/remote/proc.h"

#include <errno.h>
#include <linux/capability.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

int yama_scope(void) {
    SCOPED_TEXT setting = {0};
    read_file("/proc/sys/kernel/yama/ptrace_scope", &setting);
    return (int)strtol(text_string(&setting), NULL, 10);
}

bool has_ptrace_capability(void) {
    int64_t capabilities = proc_status_number(getpid(), "CapEff", 0);
    return capabilities > 0 && (capabilities >> CAP_SYS_PTRACE & 1);
}

static bool trace_a_child(void) {
    pid_t child = fork();
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        sleep(5);
        _exit(0);
    }
    pid_t copy;
    bool works = child > 0 && remote_read(child, (uintptr_t)&child, &copy, sizeof copy) &&
                 ptrace(PTRACE_SEIZE, child, NULL, NULL) == 0;
    if (child > 0 && kill(child, SIGKILL) == 0)
        waitpid(child, NULL, 0);
    return works;
}

// Some filters answer with SIGSYS, so it is a child that tries.
bool can_trace_own_child(void) {
    pid_t child = fork();
    if (child == 0) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
        _exit(!trace_a_child());
    }
    int status = 0;
    return child > 0 && (waitpid(child, &status, 0) < 0 || status == 0);
}

struct refusal_facts refusal_facts_of(pid_t pid) {
    SCOPED_FREE char *path = string_format("/proc/%d/auxv", pid);
    struct stat status;
    bool is_own = proc_status_number(pid, "Uid", 0) == getuid();
    int64_t tracer = proc_status_number(pid, "TracerPid", 0);
    return (struct refusal_facts){
        .is_another_users = !is_own,
        .is_privileged = is_own && ((stat(path, &status) == 0 && status.st_uid != getuid()) ||
                                    proc_status_number(pid, "CapPrm", 0) > 0),
        .tracer = (pid_t)MAX(tracer, 0),
        .yama_scope = yama_scope(),
        .is_capable = has_ptrace_capability(),
        .has_seccomp = prctl(PR_GET_SECCOMP) > 0};
}

char *refusal_explain(struct refusal_facts facts) {
    if (facts.tracer)
        return string_format("process %d, a debugger or another profiler, is tracing it: end that "
                             "first",
                             facts.tracer);
    if (facts.yama_scope >= YAMA_NOBODY)
        return string_copy("Yama forbids ptrace until the next boot (kernel.yama.ptrace_scope is "
                           "3): start a dynamically linked program with plain `auger record`");
    if (facts.is_another_users && !facts.is_capable)
        return string_copy("it belongs to another user: run auger as that user, or with sudo");
    if (facts.is_privileged && !facts.is_capable)
        return string_copy("it is setuid, or has forbidden being read: run auger with sudo");
    if (facts.yama_scope == YAMA_ADMINISTRATORS && !facts.is_capable)
        return string_copy("Yama keeps ptrace for root (kernel.yama.ptrace_scope is 2): use sudo, "
                           "or start the program with plain `auger record`");
    if (facts.yama_scope == YAMA_DESCENDANTS && !facts.is_capable)
        return string_copy("Yama lets auger read only what it started (kernel.yama.ptrace_scope is "
                           "1): start the program with `auger record`, or use sudo, or run `sudo "
                           "sysctl kernel.yama.ptrace_scope=0`");
    if (facts.has_seccomp)
        return string_copy("a container or sandbox (seccomp) forbids ptrace: start the container "
                           "with --cap-add SYS_PTRACE, or run auger outside it");
    return string_copy("a security policy (SELinux, AppArmor or a container's) forbids ptrace: ask "
                       "its administrator, or start the program with plain `auger record`");
}

static struct error *refuse(pid_t pid, struct refusal_facts facts) {
    SCOPED_FREE char *reason = refusal_explain(facts);
    return error_create("cannot read process %d, because %s", pid, reason);
}

// Returns 0 or an error number.
static int try_reading(pid_t tid) {
    struct process_image image;
    int error = proc_read_image(tid, &image);
    char byte;
    if (!error && !remote_read(tid, image.random_bytes_address, &byte, 1))
        error = errno == EFAULT ? 0 : errno;
    return error;
}

struct error *check_readable(pid_t pid, bool needs_stops) {
    SCOPED_PID_LIST tids = {0};
    proc_list_threads(pid, &tids);
    if (!tids.count)
        return error_create("there is no process %d: find its number with `ps` or `top`", pid);
    struct refusal_facts facts = refusal_facts_of(pid);
    if ((facts.tracer && needs_stops) || (facts.has_seccomp && !can_trace_own_child()))
        return refuse(pid, facts);
    facts.tracer = 0;
    int error = ESRCH;
    for (int tries = 0; error == ESRCH && tries < 20;
         tries++) { // it may be in the midst of an exec
        usleep(tries ? 5000 : 0);
        error = try_reading(tries % 2 ? *vector_last(&tids) : pid);
    }
    if (error == ESRCH || proc_state_letter(*vector_last(&tids)) == 'Z')
        return error_create("process %d has ended, or is part of the kernel: choose another", pid);
    if (error == ENOEXEC)
        return error_create("process %d is a 32-bit program, which auger cannot read: build it for "
                            "64 bits",
                            pid);
    return error ? refuse(pid, facts) : NULL;
}
