// Every system call that the agent makes, by what must be given up if a filter forbids it.
// tests/e2e/test_sandbox.py holds these lists to the code. Plain data: no lock, no allocation, no
// exit.
#pragma once

#include "arch/syscall.h"

// Sampling cannot even bear a failure of these.
#define VITAL_CALLS                                                                                \
    SYS_rt_sigreturn, SYS_rt_sigprocmask, SYS_clock_gettime, SYS_getpid, SYS_gettid,               \
        SYS_timer_delete

#define SAMPLING_CALLS                                                                             \
    SYS_futex, SYS_madvise, SYS_mmap, SYS_mprotect, SYS_mremap, SYS_munlock, SYS_munmap,           \
        SYS_nanosleep, SYS_prctl, SYS_rt_sigpending, SYS_rt_sigqueueinfo, SYS_rt_sigtimedwait,     \
        SYS_rt_tgsigqueueinfo, SYS_sched_yield, SYS_sigaltstack, SYS_tgkill, SYS_timer_create,     \
        SYS_timer_settime

// For a module that is loaded later, which takes openat.
#define MODULE_CALLS SYS_getcwd, SYS_newfstatat, SYS_readlinkat

#define NEW_PROCESS_CALLS                                                                          \
    SYS_clock_getres, SYS_close, SYS_faccessat, SYS_fchmod, SYS_flock, SYS_ftruncate, SYS_getppid, \
        SYS_getrlimit, SYS_lseek, SYS_openat, SYS_pread64, SYS_uname, SYS_unlinkat

// Made only if agent_may_call(), which any filter of the program's makes false.
#define GUARDED_CALLS                                                                              \
    SYS_clone, SYS_close_range, SYS_exit, SYS_fcntl, SYS_perf_event_open, SYS_process_vm_readv

// Made for the program, when it asks for that very call.
#define PASSED_ON_CALLS SYS_execveat, SYS_seccomp

// Made only in place of gperftools, whose own library could not write its file without them.
#define DROP_IN_CALLS SYS_getdents64, SYS_getrusage, SYS_mkdirat, SYS_read, SYS_unshare, SYS_write
