#include "record/watch/wait_state.h"

#include "arch/syscall.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <sys/socket.h>
#include <sys/stat.h>

enum { FUTEX_LOCK_PI_2 = 13 }; // newer than the oldest headers that auger builds with

// Stand for a state that the arguments decide.
enum { BY_DESCRIPTOR = 100, BY_FUTEX, BY_POLL_COUNT, BY_SELECT_COUNT };

static const struct call_kind {
    long number;
    int state;
    bool only_waits;
} call_kinds[] = {
    // clang-format off
    {SYS_futex, BY_FUTEX, true}, {SYS_futex_waitv, WAIT_CONDITION, true},
    {SYS_flock, WAIT_LOCK}, {SYS_fcntl, WAIT_LOCK},
    {SYS_semop, WAIT_LOCK, true}, {SYS_semtimedop, WAIT_LOCK, true},

    {SYS_nanosleep, WAIT_SLEEP, true}, {SYS_clock_nanosleep, WAIT_SLEEP, true},
    {SYS_rt_sigsuspend, WAIT_SLEEP, true},
    {SYS_rt_sigtimedwait, WAIT_SLEEP, true}, {SYS_restart_syscall, WAIT_OTHER, true},

    {SYS_wait4, WAIT_CHILD, true}, {SYS_waitid, WAIT_CHILD, true},
    {SYS_clone, WAIT_CHILD}, {SYS_clone3, WAIT_CHILD},

    {SYS_ppoll, BY_POLL_COUNT, true},
    {SYS_pselect6, BY_SELECT_COUNT, true},
    {SYS_epoll_pwait, WAIT_NETWORK, true},
    {SYS_epoll_pwait2, WAIT_NETWORK, true},
    {SYS_accept, WAIT_NETWORK}, {SYS_accept4, WAIT_NETWORK}, {SYS_connect, WAIT_NETWORK},
    {SYS_recvfrom, WAIT_NETWORK}, {SYS_recvmsg, WAIT_NETWORK}, {SYS_recvmmsg, WAIT_NETWORK},
    {SYS_sendto, WAIT_NETWORK}, {SYS_sendmsg, WAIT_NETWORK}, {SYS_sendmmsg, WAIT_NETWORK},
    {SYS_msgrcv, WAIT_NETWORK}, {SYS_msgsnd, WAIT_NETWORK},
    {SYS_mq_timedreceive, WAIT_NETWORK}, {SYS_mq_timedsend, WAIT_NETWORK},
    {SYS_splice, WAIT_NETWORK}, {SYS_tee, WAIT_NETWORK}, {SYS_vmsplice, WAIT_NETWORK},

    {SYS_read, BY_DESCRIPTOR}, {SYS_readv, BY_DESCRIPTOR}, {SYS_preadv2, BY_DESCRIPTOR},
    {SYS_write, BY_DESCRIPTOR}, {SYS_writev, BY_DESCRIPTOR}, {SYS_pwritev2, BY_DESCRIPTOR},
    {SYS_sendfile, BY_DESCRIPTOR},

    {SYS_pread64, WAIT_FILE}, {SYS_pwrite64, WAIT_FILE}, {SYS_preadv, WAIT_FILE},
    {SYS_pwritev, WAIT_FILE}, {SYS_copy_file_range, WAIT_FILE}, {SYS_readahead, WAIT_FILE},
    {SYS_fsync, WAIT_FILE}, {SYS_fdatasync, WAIT_FILE}, {SYS_sync, WAIT_FILE},
    {SYS_syncfs, WAIT_FILE}, {SYS_sync_file_range, WAIT_FILE}, {SYS_msync, WAIT_FILE},
    {SYS_openat, WAIT_FILE}, {SYS_openat2, WAIT_FILE},
    {SYS_close, WAIT_FILE}, {SYS_lseek, WAIT_FILE},
    {SYS_fstat, WAIT_FILE},
    {SYS_newfstatat, WAIT_FILE}, {SYS_statx, WAIT_FILE}, {SYS_statfs, WAIT_FILE},
    {SYS_faccessat, WAIT_FILE}, {SYS_getdents64, WAIT_FILE},
    {SYS_readlinkat, WAIT_FILE},
    {SYS_renameat, WAIT_FILE}, {SYS_renameat2, WAIT_FILE},
    {SYS_unlinkat, WAIT_FILE},
    {SYS_mkdirat, WAIT_FILE}, {SYS_fallocate, WAIT_FILE},
    {SYS_truncate, WAIT_FILE}, {SYS_ftruncate, WAIT_FILE}, {SYS_execve, WAIT_FILE},
    {SYS_io_getevents, WAIT_FILE, true}, {SYS_io_uring_enter, WAIT_FILE},

    {LEGACY_SYSCALL(pause), WAIT_SLEEP, true}, {LEGACY_SYSCALL(vfork), WAIT_CHILD},
    {LEGACY_SYSCALL(poll), BY_POLL_COUNT, true}, {LEGACY_SYSCALL(select), BY_SELECT_COUNT, true},
    {LEGACY_SYSCALL(epoll_wait), WAIT_NETWORK, true}, {LEGACY_SYSCALL(open), WAIT_FILE},
    {LEGACY_SYSCALL(creat), WAIT_FILE}, {LEGACY_SYSCALL(stat), WAIT_FILE},
    {LEGACY_SYSCALL(lstat), WAIT_FILE}, {LEGACY_SYSCALL(access), WAIT_FILE},
    {LEGACY_SYSCALL(readlink), WAIT_FILE}, {LEGACY_SYSCALL(rename), WAIT_FILE},
    {LEGACY_SYSCALL(unlink), WAIT_FILE}, {LEGACY_SYSCALL(rmdir), WAIT_FILE},
    {LEGACY_SYSCALL(mkdir), WAIT_FILE},
    // clang-format on
};

static struct call_kind kind_of_call(long number) {
    for (size_t i = 0; i < ARRAY_COUNT(call_kinds); i++)
        if (call_kinds[i].number == number)
            return call_kinds[i];
    return (struct call_kind){number, WAIT_OTHER};
}

bool call_only_waits(long number) {
    return kind_of_call(number).only_waits;
}

bool call_waits_for_child(long number) {
    return kind_of_call(number).state == WAIT_CHILD;
}

bool call_may_be_half_done(const struct blocked_call *call) {
    switch (call->number) {
    case SYS_write:
    case SYS_sendto:
        return call->arguments[2] > PIPE_BUF;
    case SYS_writev:
    case SYS_sendmsg:
    case SYS_sendfile:
        return true;
    case SYS_recvfrom:
        return call->arguments[3] & MSG_WAITALL;
    case SYS_recvmsg:
        return call->arguments[2] & MSG_WAITALL;
    default:
        return false;
    }
}

char *file_of_call(pid_t tid, const struct blocked_call *call) {
    static const long numbers[] = {SYS_pread64, SYS_pwrite64,  SYS_preadv,   SYS_pwritev,
                                   SYS_fsync,   SYS_fdatasync, SYS_recvfrom, SYS_recvmsg,
                                   SYS_sendto,  SYS_sendmsg};
    bool has_file = kind_of_call(call->number).state == BY_DESCRIPTOR;
    for (size_t i = 0; i < ARRAY_COUNT(numbers); i++)
        has_file |= call->number == numbers[i];
    SCOPED_FREE char *name = has_file ? string_format("fd/%d", (int)call->arguments[0]) : NULL;
    return name ? proc_link(tid, name) : NULL;
}

// A read from a pipe or a socket only says how much room it has.
uint64_t request_bytes_of(const struct blocked_call *call, enum wait_state state) {
    bool reads = call->number == SYS_read || call->number == SYS_pread64;
    bool writes =
        call->number == SYS_write || call->number == SYS_pwrite64 || call->number == SYS_sendto;
    return writes || (reads && state == WAIT_FILE) ? call->arguments[2] : 0;
}

// A file server that has hung must not hang auger too, so what the kernel remembers will do.
static enum wait_state state_of_descriptor(pid_t tid, int fd) {
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/fd/%d", tid, fd);
    struct statx status;
    if (statx(AT_FDCWD, path, AT_STATX_DONT_SYNC, STATX_TYPE, &status) != 0 ||
        S_ISCHR(status.stx_mode))
        return WAIT_OTHER;
    // An eventfd or a timerfd may call itself a regular file, but has no path.
    bool is_file = S_ISREG(status.stx_mode) || S_ISBLK(status.stx_mode);
    SCOPED_FREE char *target = is_file ? proc_link(tid, strstr(path, "fd/")) : NULL;
    return target && target[0] == '/' ? WAIT_FILE : WAIT_NETWORK;
}

bool call_was_cut(pid_t tid, const struct blocked_call *call, long result) {
    bool has_size =
        call->number == SYS_write || call->number == SYS_sendto || call->number == SYS_recvfrom;
    int fd = (int)call->arguments[0];
    if (!has_size || result <= 0 || (uint64_t)result >= call->arguments[2] ||
        !call_may_be_half_done(call) ||
        (call->number != SYS_write && (call->arguments[3] & MSG_DONTWAIT)) ||
        state_of_descriptor(tid, fd) != WAIT_NETWORK)
        return false;
    SCOPED_FREE char *name = string_format("fdinfo/%d", fd);
    SCOPED_TEXT details = {0};
    const char *flags =
        proc_read(tid, name, &details) ? strstr(text_string(&details), "flags:") : NULL;
    return flags && !(strtoul(flags + strlen("flags:"), NULL, 8) & O_NONBLOCK);
}

// After its flag the GIL has a counter, then two pairs of a condition and a mutex.
static bool is_in_gil(struct remote_space *remote, uint64_t python_state, uint64_t address) {
    enum { BYTES = 16 + 2 * (sizeof(pthread_cond_t) + sizeof(pthread_mutex_t)) };
    const struct python_runtime *runtime = remote->space.python;
    uint64_t gil = runtime ? python_gil_address(&remote->memory, runtime, python_state) : 0;
    return gil && address - (gil + runtime->layout.gil_locked) < BYTES;
}

static bool looks_like_mutex(struct memory *memory, uint64_t address) {
    enum { MAX_TID = 1 << 22, KIND_BITS = 0x3ff };
    pthread_mutex_t mutex;
    return memory_read(memory, address, &mutex, sizeof mutex) &&
           (unsigned)mutex.__data.__owner <= MAX_TID && mutex.__data.__nusers <= MAX_TID &&
           !(mutex.__data.__kind & 0x7ffff & ~KIND_BITS) &&
           (mutex.__data.__count == 0 || (mutex.__data.__kind & PTHREAD_MUTEX_RECURSIVE));
}

// glibc, Rust and Go all mark a lock that has waiters with 2; robust mutexes and libgomp's set the
// top bit.
static struct wait_kind kind_of_futex(struct remote_space *remote, uint64_t python_state,
                                      const struct blocked_call *call) {
    uint64_t address = call->arguments[0];
    uint32_t operation = call->arguments[1] & FUTEX_CMD_MASK, expected = call->arguments[2];
    if (is_in_gil(remote, python_state, address))
        return (struct wait_kind){WAIT_GIL};
    if (operation == FUTEX_LOCK_PI || operation == FUTEX_LOCK_PI_2 || expected == 2 ||
        (operation == FUTEX_WAIT && (expected & FUTEX_WAITERS)))
        return (struct wait_kind){WAIT_LOCK, address, looks_like_mutex(&remote->memory, address)};
    return (struct wait_kind){WAIT_CONDITION, address};
}

static bool starts_thread(struct remote_space *remote, const struct blocked_call *call) {
    uint64_t flags = call->number == SYS_clone3  ? memory_word(&remote->memory, call->arguments[0])
                     : call->number == SYS_clone ? call->arguments[0]
                                                 : 0;
    return flags & CLONE_THREAD;
}

struct wait_kind wait_kind_of(struct remote_space *remote, uint64_t python_state,
                              struct blocked_call call, long interrupted_call) {
    if (call.number < 0) // in a page fault, or stopped
        return (struct wait_kind){proc_state_letter(remote->tid) == 'D' ? WAIT_FILE : WAIT_OTHER};
    if (call.number == SYS_restart_syscall && interrupted_call > 0)
        call.number = interrupted_call;
    int state = kind_of_call(call.number).state;
    switch (state) {
    case BY_FUTEX:
        return kind_of_futex(remote, python_state, &call);
    case BY_DESCRIPTOR:
        return (struct wait_kind){state_of_descriptor(remote->tid, (int)call.arguments[0])};
    case BY_POLL_COUNT:
    case BY_SELECT_COUNT:
        return (struct wait_kind){(int)call.arguments[state == BY_POLL_COUNT] ? WAIT_NETWORK
                                                                              : WAIT_SLEEP};
    default:
        return (struct wait_kind){starts_thread(remote, &call) ? WAIT_OTHER : state};
    }
}

uint32_t mutex_holder(pid_t tid, uint64_t mutex) {
    int32_t owner = 0;
    remote_read(tid, mutex + offsetof(pthread_mutex_t, __data.__owner), &owner, sizeof owner);
    return MAX(owner, 0);
}
