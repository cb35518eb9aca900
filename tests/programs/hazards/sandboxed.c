/* Locks itself into a sandbox that kills it for perf_event_open, and then starts threads. One child
 * is made by a bare clone, behind libc's back, and uses threads' and signals' calls. */
#include "stress.h"
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

NOINLINE void hot_spot(void) {
    spin(200000);
}

static NOINLINE void *worker(void *arg) {
    hot_spot();
    return arg;
}

int main(void) {
    pid_t pid = (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
    if (pid == 0) {
        sigset_t all;
        sigfillset(&all);
        CHECK(sigprocmask(SIG_BLOCK, &all, NULL) == 0 && signal(SIGURG, SIG_IGN) == SIG_DFL);
        exit(6);
    }
    expect_exit(pid, 6);

    struct sock_filter filter[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_perf_event_open, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, filter}) == 0);
    run_threads(2, worker, NULL);
    return ok();
}
