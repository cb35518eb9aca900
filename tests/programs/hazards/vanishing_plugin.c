/* Runs two plugins whose files are gone when it ends: one deleted before its first call, as a JIT
 * does, and one replaced by another build, as the linker does. */
#include "stress.h"
#include <dlfcn.h>

typedef int entry(int us);

static entry *load_copy(const char *path) {
    char command[128];
    snprintf(command, sizeof command, "cp plugin_hot.so %s", path);
    CHECK(system(command) == 0);
    void *handle = dlopen(path, RTLD_NOW);
    CHECK(handle);
    return (entry *)dlsym(handle, "hot_spot");
}

int main(void) {
    char deleted[32], replaced[32], command[128];
    snprintf(deleted, sizeof deleted, "./deleted-%d.so", getpid());
    snprintf(replaced, sizeof replaced, "./replaced-%d.so", getpid());
    entry *first = load_copy(deleted), *second = load_copy(replaced);
    CHECK(unlink(deleted) == 0 && first(200000) == 1 && second(300000) == 1);
    snprintf(command, sizeof command, "cp plugin_decoy.so %s", replaced);
    CHECK(unlink(replaced) == 0 && system(command) == 0 && second(50000) == 2);
    return ok();
}
