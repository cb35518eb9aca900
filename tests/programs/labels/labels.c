// One case of using auger.h for each word that it is given. Each prints "name seconds".
#include "burn.h"

#include <auger.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

DEFINE_BURNER(seen)
DEFINE_BURNER(unseen)
DEFINE_BURNER(in_child)

static void tell(const char *name, double ms) {
    printf("%s %.4f\n", name, ms / 1e3);
    fflush(stdout);
}

static void *bystander(void *unused) {
    unseen(300);
    return unused;
}

static void nested(void) {
    pthread_t other;
    pthread_create(&other, NULL, bystander, NULL);
    double outer = 0, inner = 0, chosen = 0;
    char name[16]; // one address, several names
    for (long event = 0; event < 10; event++) {
        AUGER_EVENT(event);
        AUGER_REGION(memcpy(name, "outer", sizeof "outer"));
        outer += seen(15);
        AUGER_REGION(memcpy(name, "inner", sizeof "inner"));
        double ms = seen(event >= 3 && event < 5 ? 80 : 10);
        inner += ms;
        chosen += event >= 3 && event < 5 ? ms : 0;
    }
    pthread_join(other, NULL);
    tell("outer", outer + inner);
    tell("inner", inner);
    tell("chosen", chosen);
}

static void *leaves_open(void *unused) {
    auger_region_begin("open");
    auger_event_begin(1);
    return unused;
}

static void unbalanced(void) {
    for (int i = 0; i < 3; i++)
        auger_region_end();
    auger_event_end();
    pthread_t other;
    pthread_create(&other, NULL, leaves_open, NULL);
    pthread_join(other, NULL);
    auger_region_begin(NULL);
    tell("nameless", seen(100));
}

static void limits(void) {
    static char name[5000];
    memset(name, 'x', sizeof name - 1);
    auger_region_begin(name);
    auger_region_end();
    // A short name at the very end of a page, where a long one stood before.
    char *page = mmap(NULL, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    auger_region_begin(memcpy(page + 4094, "a longer name", sizeof "a longer name"));
    auger_region_end();
    munmap(page + 4096, 4096);
    auger_region_begin(memcpy(page + 4094, "a", sizeof "a"));
    auger_region_end();
    for (int i = 0; i < 1000; i++)
        auger_region_begin("deep");
    for (int i = 0; i < 1000; i++)
        auger_region_end();
    AUGER_REGION("around");
    for (int i = 0; i < 100000; i++) {
        snprintf(name, sizeof name, "item %d", i);
        AUGER_REGION(name);
    }
    AUGER_REGION("one too many");
    tell("around", seen(100));
}

static void *enters_once(void *unused) {
    AUGER_REGION("task");
    return unused;
}

static void many(void) {
    for (long i = 0; i < 5000000; i++) {
        AUGER_EVENT(i);
        AUGER_REGION(i % 2 ? "odd" : "even");
    }
    for (int i = 0; i < 500; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, enters_once, NULL);
        pthread_join(thread, NULL);
    }
}

static void forks(void) {
    AUGER_EVENT(7);
    AUGER_REGION("outer");
    AUGER_REGION("inner");
    if (fork() == 0) {
        tell("child", in_child(150));
        exit(0);
    }
    wait(NULL);
    if (syscall(SYS_fork) == 0) { // behind libc's back, so the stream is simply gone
        auger_region_end();
        auger_region_begin("inner");
        auger_pause();
        _exit(0);
    }
    int status;
    wait(&status);
    if (status)
        abort();
}

static void toggles(void) {
    double ms = 0;
    for (int i = 0; i < 150; i++) {
        auger_resume();
        ms += seen(2 + i % 3);
        auger_pause();
        unseen(3);
    }
    tell("seen", ms);
}

static void late(void) {
    unseen(1200);
    auger_resume();
    tell("seen", seen(300));
}

// Works in two processes, and says so, for each line on its input.
static void obeys(void) {
    puts("ready");
    fflush(stdout);
    for (char line[16]; fgets(line, sizeof line, stdin);) {
        double (*work)(double) = line[0] == 's' ? seen : unseen;
        pid_t child = fork();
        work(100);
        if (child == 0)
            _exit(0);
        wait(NULL);
        puts("done");
        fflush(stdout);
    }
}

static void sleeps(void) {
    usleep(200 * 1000);
    auger_resume();
    AUGER_EVENT(3);
    AUGER_REGION("nap");
    usleep(400 * 1000);
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {{"nested", nested}, {"unbalanced", unbalanced}, {"limits", limits},
                 {"many", many},     {"forks", forks},           {"toggles", toggles},
                 {"late", late},     {"obeys", obeys},           {"sleeps", sleeps}};
    for (size_t i = 0; argc == 2 && i < sizeof cases / sizeof *cases; i++) {
        if (strcmp(argv[1], cases[i].name) == 0) {
            cases[i].run();
            return dlerror() != NULL;
        }
    }
    return 2;
}
