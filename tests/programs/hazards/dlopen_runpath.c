/* Loads a plugin by bare name through the executable's RUNPATH, then through
 * $ORIGIN. dlopen resolves both relative to its caller, so a profiler that wraps
 * dlopen becomes the caller and the plugin is no longer found. */
#include "stress.h"
#include <dlfcn.h>

static NOINLINE void run_plugin(const char *name) {
    void *handle = dlopen(name, RTLD_NOW);
    CHECK(handle);
    int (*fn)(int) = (int (*)(int))dlsym(handle, "hot_spot");
    CHECK(fn && fn(300000) > 0);
}

int main(void) {
    run_plugin("libby_runpath.so");
    run_plugin("$ORIGIN/private/libby_origin.so");
    CHECK(!dlopen("libnot_there.so", RTLD_NOW));
    CHECK(strstr(dlerror(), "libnot_there.so"));
    return ok();
}
