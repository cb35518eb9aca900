#include "result/read_ahead.h"

#include "base/parallel.h"
#include "base/safe/clock.h"
#include "ingest/ingest.h"
#include "record/machine/cpu_quota.h"
#include "record/machine/machine.h"
#include "record/machine/memory_limit.h"

#include <malloc.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/eventfd.h>

enum {
    SHORTEST_REST_MS = 50,
    RESTS_PER_AGE = 10,
    CHECK_INTERVAL_MS = 5,
    REST_FACTOR = 6,          // times what a round takes that finds little new
    LONGEST_RUN_SECONDS = 30, // beside a longer one, the wait at the end is nothing
    MOST_HEAP_BYTES = 256 << 20,
    MOST_UNPACKED_BYTES = 64 << 20,
    LEAST_FREE_BYTES = 1 << 30,
    // What a short run takes. Faulting in small pages, and freeing them, is a quarter of the wait.
    ANSWER_HEAP_BYTES = 14 << 20,
    OWN_HEAP_BYTES = 60 << 20,
};

struct read_ahead {
    char *folder;
    struct ingest_options options;
    pthread_t thread;
    int stop_fd;
    int64_t start_ns;
    int64_t next_check_ms; // of its memory
    bool has_given_up;
    void *answer_heap; // of the thread that waits, until its pages have been touched
};

// Returns false once it is told to stop.
static bool rest(const struct read_ahead *ahead, int64_t wait_ms) {
    return poll(&(struct pollfd){ahead->stop_fd, POLLIN}, 1, (int)wait_ms) == 0;
}

static int64_t age_ms(const struct read_ahead *ahead) {
    return (monotonic_ns() - ahead->start_ns) / NS_PER_MS;
}

static bool may_go_on(void *context) {
    struct read_ahead *ahead = context;
    if (age_ms(ahead) >= ahead->next_check_ms) {
        ahead->has_given_up |= own_anonymous_bytes() > MOST_HEAP_BYTES;
        ahead->next_check_ms = age_ms(ahead) + CHECK_INTERVAL_MS;
    }
    return !ahead->has_given_up && rest(ahead, 0);
}

static void prepare_heaps(struct read_ahead *ahead) {
    if (!ahead->answer_heap)
        return;
    heap_release(TAKE(ahead->answer_heap), ANSWER_HEAP_BYTES - HUGE_PAGE_BYTES);
    heap_release(heap_extend(OWN_HEAP_BYTES), 0);
}

static void *work(void *context) {
    struct read_ahead *ahead = context;
    const struct ingest_pace pace = {may_go_on, ahead, MOST_UNPACKED_BYTES};
    parallel_keep_to_one_cpu();
    for (int64_t round_ms = 0, last_round_ms = 0; !ahead->has_given_up;) {
        int64_t rest_ms = MAX(MAX(SHORTEST_REST_MS, age_ms(ahead) / RESTS_PER_AGE),
                              REST_FACTOR * MIN(round_ms, last_round_ms));
        int64_t idle_before_ns = usable_cpus_idle_ns();
        if (!rest(ahead, rest_ms))
            return NULL;
        ahead->has_given_up =
            age_ms(ahead) > 1000 * LONGEST_RUN_SECONDS || memory_free_bytes() < LEAST_FREE_BYTES;
        if (ahead->has_given_up || usable_cpus_idle_ns() - idle_before_ns < rest_ms * NS_PER_MS / 2)
            continue;
        prepare_heaps(ahead);
        int64_t start_ms = age_ms(ahead);
        ingest_work_ahead(ahead->folder, &ahead->options, &pace);
        last_round_ms = round_ms;
        round_ms = age_ms(ahead) - start_ms;
    }
    binary_cache_destroy(TAKE(ahead->options.binaries));
    heap_keep_little();
    malloc_trim(0);
    return NULL;
}

static void destroy(struct read_ahead *ahead) {
    close_at_scope_end(&ahead->stop_fd);
    binary_cache_destroy(ahead->options.binaries);
    free(ahead->answer_heap);
    free(ahead->folder);
    free(ahead);
}

struct read_ahead *read_ahead_start(const char *stream_folder,
                                    const struct ingest_options *options) {
    double quota = cpu_quota_of(getpid());
    if (usable_cpu_count() < 2 || (quota && quota < 2))
        return NULL;
    struct read_ahead *ahead = NEW(struct read_ahead);
    *ahead = (struct read_ahead){.folder = string_copy(stream_folder),
                                 .options = *options,
                                 .stop_fd = eventfd(0, EFD_CLOEXEC),
                                 .start_ns = monotonic_ns()};
    ahead->options.binaries = binary_cache_create();
    ahead->answer_heap = heap_extend(ANSWER_HEAP_BYTES);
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
