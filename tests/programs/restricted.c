// Runs a command as a container or an old kernel would: restricted HOW COMMAND...
//
//   no-perf      perf_event_open fails, as under Docker's default filter
//   perf-kills   perf_event_open kills the caller, as under systemd's
//   no-ptrace    ptrace and process_vm_readv fail, as in a container without SYS_PTRACE
//   old-kernel   Linux 4.18: no MADV_POPULATE_WRITE and no close_range
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define UNLESS_EQUAL_SKIP(value, count) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, 0, count)
#define RETURN(action) BPF_STMT(BPF_RET | BPF_K, action)

enum { CLOSE_RANGE = 436, POPULATE_WRITE = 23 };

static unsigned when(const char *how, const char *name, unsigned action) {
    return strcmp(how, name) == 0 ? action : SECCOMP_RET_ALLOW;
}

int main(int argc, char **argv) {
    if (argc < 3)
        return 2;
    const char *how = argv[1];
    unsigned on_perf = strcmp(how, "perf-kills") == 0
                           ? SECCOMP_RET_KILL_PROCESS
                           : when(how, "no-perf", SECCOMP_RET_ERRNO | EPERM);
    struct sock_filter filter[] = {
        LOAD(nr),
        UNLESS_EQUAL_SKIP(SYS_perf_event_open, 1),
        RETURN(on_perf),
        UNLESS_EQUAL_SKIP(SYS_ptrace, 1),
        RETURN(when(how, "no-ptrace", SECCOMP_RET_ERRNO | EPERM)),
        UNLESS_EQUAL_SKIP(SYS_process_vm_readv, 1),
        RETURN(when(how, "no-ptrace", SECCOMP_RET_ERRNO | EPERM)),
        UNLESS_EQUAL_SKIP(CLOSE_RANGE, 1),
        RETURN(when(how, "old-kernel", SECCOMP_RET_ERRNO | ENOSYS)),
        UNLESS_EQUAL_SKIP(SYS_madvise, 3),
        LOAD(args[2]),
        UNLESS_EQUAL_SKIP(POPULATE_WRITE, 1),
        RETURN(when(how, "old-kernel", SECCOMP_RET_ERRNO | EINVAL)),
        RETURN(SECCOMP_RET_ALLOW),
    };
    struct sock_fprog program = {sizeof filter / sizeof *filter, filter};
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0)
        execvp(argv[2], argv + 2);
    perror("restricted");
    return 1;
}
