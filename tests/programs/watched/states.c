// A thread in each kind of wait, named after it. Prints "ready", and ends when its input does.
// Built with frame pointers, each wait_ function needs its own found from the prologue.
#include "../hazards/stress.h"

#include <alloca.h>
#include <poll.h>
#include <sys/socket.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER, other = PTHREAD_MUTEX_INITIALIZER;
static pthread_rwlock_t rwlock = PTHREAD_RWLOCK_INITIALIZER;
static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
static pthread_t threads[16];
static int ends[2], sockets[2];
static volatile int variable_bytes = 3000;

NOINLINE void wait_mutex(void) {
    CHECK(pthread_mutex_lock(&mutex) == 0);
}

NOINLINE void wait_rwlock(void) {
    CHECK(pthread_rwlock_rdlock(&rwlock) == 0);
}

NOINLINE void wait_condition(void) {
    pthread_mutex_lock(&other);
    CHECK(pthread_cond_wait(&condition, &other) == 0);
}

NOINLINE void wait_join(void) {
    CHECK(pthread_join(threads[0], NULL) == 0);
}

NOINLINE void wait_pipe(void) {
    char *bytes = alloca(variable_bytes);
    CHECK(read(ends[0], bytes, 1) == 1);
}

NOINLINE void wait_socket(void) {
    _Alignas(64) char bytes[200];
    ESCAPE(bytes);
    CHECK(poll(&(struct pollfd){sockets[0], POLLIN}, 1, -1) == 1);
}

NOINLINE void wait_sleep(void) {
    CHECK(poll(NULL, 0, -1) == 0);
}

NOINLINE void wait_child(void) {
    pid_t child = fork();
    if (child == 0)
        execlp("cat", "cat", NULL);
    expect_exit(child, 0);
    pause();
}

NOINLINE void wait_never(void) {
    for (;;)
        spin(1000);
}

static const struct kind {
    const char *name;
    void (*wait)(void);
} kinds[] = {{"mutex", wait_mutex},         {"mutex", wait_mutex}, {"rwlock", wait_rwlock},
             {"condition", wait_condition}, {"join", wait_join},   {"pipe", wait_pipe},
             {"socket", wait_socket},       {"sleep", wait_sleep}, {"child", wait_child},
             {"never", wait_never}};

// It leaves return addresses behind in the stack, for a careless search to find.
static NOINLINE void litter(int depth) {
    if (depth)
        litter(depth - 1);
    KEEP_FRAME();
}

static NOINLINE void *begin(void *argument) {
    const struct kind *kind = argument;
    pthread_setname_np(pthread_self(), kind->name);
    litter(300);
    if (kind->wait == wait_pipe)
        wait_pipe();
    else
        kind->wait();
    CHECK(!"woken");
    return NULL;
}

int main(void) {
    CHECK(pipe(ends) == 0 && socketpair(AF_UNIX, SOCK_STREAM, 0, sockets) == 0);
    pthread_mutex_lock(&mutex);
    pthread_rwlock_wrlock(&rwlock);
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
        CHECK(pthread_create(&threads[i], NULL, begin, (void *)&kinds[i]) == 0);
    CHECK(write(1, "ready\n", 6) == 6);
    CHECK(read(0, &(char){0}, 1) == 0);
    _exit(0);
}
