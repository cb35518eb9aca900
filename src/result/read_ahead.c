#include "result/read_ahead.h"

#include "base/parallel.h"
#include "base/safe/clock.h"
#include "ingest/ingest.h"
#include "record/machine/cpu_quota.h"
#include "record/machine/memory_limit.h"

#include <malloc.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/eventfd.h>

enum {
    SHORTEST_REST_MS = 80,
    REST_FACTOR = 4, // times what a round takes that finds little new
    BUSY_CPU_REST_MS = 20,
    LONGEST_RUN_SECONDS = 30, // beside a longer one, the wait at the end is nothing
    MOST_HEAP_BYTES = 256 << 20,
    MOST_UNPACKED_BYTES = 64 << 20,
    LEAST_FREE_BYTES = 1 << 30,
};

struct read_ahead {
    char *folder;
    struct ingest_options options;
    pthread_t thread;
    int stop_fd;
    size_t cpu_count;
    int64_t deadline_ns;
    bool has_given_up;
};

// Returns false once it is told to stop.
static bool rest(const struct read_ahead *ahead, int64_t wait_ms) {
    return poll(&(struct pollfd){ahead->stop_fd, POLLIN}, 1, (int)wait_ms) == 0;
}

// The kernel's count is the whole machine's, and includes this thread.
static bool has_cpu_to_itself(const struct read_ahead *ahead) {
    SCOPED_TEXT load = {0};
    read_file("/proc/loadavg", &load);
    const char *running = strchr(text_string(&load), '/');
    while (running && running > load.bytes && running[-1] != ' ')
        running--;
    return running && strtoull(running, NULL, 10) <= ahead->cpu_count;
}

static bool wait_for_idle_cpu(void *context) {
    struct read_ahead *ahead = context;
    for (int wait_ms = 0; !ahead->has_given_up && rest(ahead, wait_ms);
         wait_ms = BUSY_CPU_REST_MS) {
        ahead->has_given_up =
            monotonic_ns() > ahead->deadline_ns || own_anonymous_bytes() > MOST_HEAP_BYTES;
        if (has_cpu_to_itself(ahead))
            return !ahead->has_given_up;
    }
    return false;
}

static void *work(void *context) {
    struct read_ahead *ahead = context;
    const struct ingest_pace pace = {wait_for_idle_cpu, ahead, MOST_UNPACKED_BYTES};
    parallel_keep_to_one_cpu();
    int64_t last_ns = 0, rest_ms = SHORTEST_REST_MS;
    while (rest(ahead, rest_ms) && wait_for_idle_cpu(ahead)) {
        ahead->has_given_up = memory_free_bytes() < LEAST_FREE_BYTES;
        int64_t start_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
        ingest_work_ahead(ahead->folder, &ahead->options, &pace);
        int64_t round_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns;
        rest_ms = MAX(SHORTEST_REST_MS, REST_FACTOR * MIN(round_ns, last_ns) / NS_PER_MS);
        last_ns = round_ns;
    }
    if (ahead->has_given_up) {
        binary_cache_destroy(TAKE(ahead->options.binaries));
        malloc_trim(0);
    }
    return NULL;
}

static void destroy(struct read_ahead *ahead) {
    close_at_scope_end(&ahead->stop_fd);
    binary_cache_destroy(ahead->options.binaries);
    free(ahead->folder);
    free(ahead);
}

struct read_ahead *read_ahead_start(const char *stream_folder,
                                    const struct ingest_options *options) {
    double quota = cpu_quota_of(getpid());
    size_t cpu_count = quota ? MIN(usable_cpu_count(), (size_t)quota) : usable_cpu_count();
    if (cpu_count < 2)
        return NULL;
    struct read_ahead *ahead = NEW(struct read_ahead);
    *ahead =
        (struct read_ahead){.folder = string_copy(stream_folder),
                            .options = *options,
                            .stop_fd = eventfd(0, EFD_CLOEXEC),
                            .cpu_count = cpu_count,
                            .deadline_ns = monotonic_ns() + LONGEST_RUN_SECONDS * NS_PER_SECOND};
    ahead->options.binaries = binary_cache_create();
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    if (ahead->stop_fd < 0 || pthread_create(&ahead->thread, NULL, work, ahead) != 0)
        destroy(TAKE(ahead));
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return ahead;
}

struct binary_cache *read_ahead_stop(struct read_ahead *ahead) {
    if (!ahead)
        return NULL;
    eventfd_write(ahead->stop_fd, 1);
    pthread_join(ahead->thread, NULL);
    struct binary_cache *binaries = TAKE(ahead->options.binaries);
    destroy(ahead);
    return binaries;
}
