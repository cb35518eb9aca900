// Prints what it sees of SIGURG through the calls that the argument names.
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

static volatile sig_atomic_t calls;

static void count(int number) {
    calls += number == SIGURG;
}

__attribute__((noinline)) static void burn(clock_t length) {
    for (clock_t end = clock() + length; clock() < end;)
        for (volatile int i = 0; i < 10000; i++)
            continue;
}

static void show(void) {
    sigset_t mask, pending, none;
    sigemptyset(&none);
    sigpending(&pending);
    sigprocmask(SIG_BLOCK, NULL, &mask);
    printf("calls %d blocked %d pending %d ", calls, sigismember(&mask, SIGURG),
           sigismember(&pending, SIGURG));
    printf("ppoll %d\n", ppoll(NULL, 0, &(struct timespec){.tv_nsec = 100000}, &none));
}

static void burn_and_show(void) {
    burn(CLOCKS_PER_SEC / 20);
    show();
}

static void use_system_v_calls(void) {
    printf("%d\n", sigset(SIGURG, count) == SIG_DFL);
    burn_and_show();
    printf("%d\n", sigset(SIGURG, SIG_HOLD) == count);
    raise(SIGURG);
    burn_and_show();
    sigrelse(SIGURG);
    sigignore(SIGURG);
    sighold(SIGURG);
    burn_and_show();
    printf("%d\n", sigset(SIGURG, SIG_DFL) == SIG_HOLD);
}

// Between two, the program computes for long enough that sampling is at its full rate again.
static void raise_while_held(void) {
    signal(SIGURG, count);
    for (int i = 0; i < 100; i++) {
        burn(CLOCKS_PER_SEC / 100);
        sighold(SIGURG);
        raise(SIGURG);
        sigrelse(SIGURG);
    }
    burn_and_show();
}

static void use_context(void) {
    static char stack[1 << 18];
    static ucontext_t outer, inner;
    getcontext(&inner);
    inner.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    inner.uc_link = &outer;
    sigfillset(&inner.uc_sigmask);
    makecontext(&inner, burn_and_show, 0);
    swapcontext(&outer, &inner);
    show();
}

int main(int argc, char **argv) {
    const char *kind = argc > 1 ? argv[1] : "";
    sigset_t all;
    sigfillset(&all);
    if (strcmp(kind, "sigset") == 0) {
        use_system_v_calls();
    } else if (strcmp(kind, "held") == 0) {
        raise_while_held();
    } else if (strcmp(kind, "context") == 0) {
        use_context();
    } else if (strcmp(kind, "execveat") == 0) {
        sigprocmask(SIG_BLOCK, &all, NULL);
        execveat(AT_FDCWD, argv[0], (char *[]){argv[0], NULL}, (char *[]){NULL}, 0);
    } else {
        if (strcmp(kind, "sigblock") == 0)
            sigblock(~0);
        if (strcmp(kind, "bare") == 0)
            syscall(SYS_rt_sigprocmask, SIG_BLOCK, &all, NULL, sizeof(long));
        burn_and_show();
    }
    return 0;
}
