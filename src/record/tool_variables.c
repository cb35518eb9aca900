#include "record/tool_variables.h"

#include "base/file.h"

void set_tool_variables(const char *agent_path) {
    SCOPED_FREE char *folder = realpath(agent_path, NULL);
    if (!folder)
        return;
    *strrchr(folder, '/') = '\0';
    SCOPED_FREE char *library = path_join(folder, "auger/libauger-tools.so");
    if (access(library, R_OK) != 0)
        return;
    setenv("INTEL_LIBITTNOTIFY64", library, false);
    setenv("INTEL_JIT_PROFILER64", library, false);
    setenv("NVTX_INJECTION64_PATH", library, false);
    // Kokkos stops the program if its two names for this differ, or if a part cannot be loaded.
    if (!getenv("KOKKOS_PROFILE_LIBRARY") && !strchr(library, ';'))
        setenv("KOKKOS_TOOLS_LIBS", library, false);
}
