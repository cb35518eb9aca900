// Loads and calls a tool as Kokkos 4 does.
#include "burn.h"

#include <dlfcn.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

#define CALL(name, parameters, ...) ((void(*) parameters)dlsym(tool, "kokkosp_" #name))(__VA_ARGS__)

int main(void) {
    void *tool = dlopen(getenv("KOKKOS_TOOLS_LIBS"), RTLD_NOW | RTLD_GLOBAL);
    bool settings[256] = {true};
    uint64_t id;
    CALL(request_tool_settings, (uint32_t, bool *), 1, settings);
    CALL(push_profile_region, (const char *), "solve");
    CALL(begin_parallel_for, (const char *, uint32_t, uint64_t *), "axpy", 0, &id);
    burn(100);
    CALL(end_parallel_for, (uint64_t), id);
    CALL(pop_profile_region, (void));
    return settings[0];
}
