/* Threads take turns loading, running and unloading two plugins that land at the
 * same address, while another thread keeps the loader's lock busy. Profilers
 * deadlock on that lock, read unmapped unwind tables, or credit every sample to
 * the plugin mapped first or last. hot_spot's true share is about 75%. */
#include "stress.h"
#include <dlfcn.h>
#include <link.h>
#include <stdatomic.h>

static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
static atomic_int done;

static NOINLINE void use_plugin(const char *path, const char *symbol, int us) {
    pthread_mutex_lock(&turn);
    void *handle = dlopen(path, RTLD_NOW);
    CHECK(handle);
    int (*fn)(int) = (int (*)(int))dlsym(handle, symbol);
    CHECK(fn);
    CHECK(fn(us) == 1); /* a fresh copy: the last dlclose really unloaded it */
    CHECK(dlclose(handle) == 0);
    pthread_mutex_unlock(&turn);
}

static NOINLINE void *worker(void *arg) {
    for (int i = 0; i < 100; i++) {
        use_plugin("./plugin_decoy.so", "decoy", 200);
        use_plugin("./plugin_hot.so", "hot_spot", 1700);
        use_plugin("./plugin_decoy.so", "decoy", 200);
    }
    return arg;
}

static int count_object(struct dl_phdr_info *info, size_t size, void *count) {
    (void)info, (void)size;
    ++*(int *)count;
    return 0;
}

static void *watcher(void *arg) {
    while (!done) {
        int count = 0;
        for (int i = 0; i < 100; i++)
            dl_iterate_phdr(count_object, &count);
        CHECK(count > 0);
        usleep(1000);
    }
    return arg;
}

int main(void) {
    pthread_t t;

    CHECK(pthread_create(&t, NULL, watcher, NULL) == 0);
    run_threads(3, worker, NULL);
    done = 1;
    CHECK(pthread_join(t, NULL) == 0);
    return ok();
}
