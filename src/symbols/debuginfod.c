#include "symbols/debuginfod.h"

#include "base/progress.h"
#include "base/safe/clock.h"
#include "symbols/debug_files.h"
#include "symbols/dwarf_file.h"

#include <dlfcn.h>
#include <errno.h>

// On a compute node a firewall often drops the request, and the client would wait for minutes.
#define DEFAULT_PATIENCE_SECONDS 20

// Of <elfutils/debuginfod.h>. All are there from 0.179.
static struct {
    void *client;
    void *(*begin)(void);
    int (*find_debuginfo)(void *client, const char *build_id, int zero_for_hexadecimal,
                          char **path);
    void (*set_progressfn)(void *client, int (*report)(void *client, long done, long total));
    const char *(*get_url)(void *client); // NULL until a server has begun to send
    int64_t deadline_ns;
} library;

// Returns whether to give up.
static int report_progress(void *client, long done_bytes, long total_bytes) {
    if (!library.get_url(client))
        return monotonic_ns() > library.deadline_ns;
    progress_step("downloading a debug file from DEBUGINFOD_URLS", done_bytes, MAX(total_bytes, 0));
    return false;
}

static struct error *load_library(void) {
    if (library.client)
        return NULL;
    void *handle = dlopen("libdebuginfod.so.1", RTLD_NOW);
    if (handle && (library.begin = dlsym(handle, "debuginfod_begin")) &&
        (library.find_debuginfo = dlsym(handle, "debuginfod_find_debuginfo")) &&
        (library.set_progressfn = dlsym(handle, "debuginfod_set_progressfn")) &&
        (library.get_url = dlsym(handle, "debuginfod_get_url")))
        library.client = library.begin();
    if (!library.client)
        return error_create("DEBUGINFOD_URLS is set, but elfutils' client cannot be loaded (%s): "
                            "install libdebuginfod1 or elfutils-debuginfod-client",
                            dlerror() ?: "it did not start");
    library.set_progressfn(library.client, report_progress);
    return NULL;
}

// Leaves `file` closed if no server has it.
static struct error *download(const char *build_id, struct elf_file *file, char **path) {
    long seconds = strtol(getenv("DEBUGINFOD_TIMEOUT") ?: "", NULL, 10);
    library.deadline_ns =
        monotonic_ns() +
        (seconds > 0 ? MIN(seconds, INT32_MAX) : DEFAULT_PATIENCE_SECONDS) * NS_PER_SECOND;
    progress_step("asking DEBUGINFOD_URLS for debug files", 0, 0);
    int fd = library.find_debuginfo(library.client, build_id, 0, path);
    if (fd >= 0) {
        elf_file_from_fd(file, fd);
        return NULL;
    }
    // The client reports a request that was given up as a file that was not found.
    int failure = monotonic_ns() > library.deadline_ns ? ETIMEDOUT : -fd;
    if (failure == ENOENT || failure == EFBIG) // the second is DEBUGINFOD_MAXSIZE
        return NULL;
    return error_create("no debug files came from DEBUGINFOD_URLS (%s): try again where the server "
                        "can be reached, or unset that variable",
                        strerror(failure));
}

struct error *debuginfod_fetch(const struct binary_identity *binary, char **cache_folder) {
    SCOPED(elf_file_deinit) struct elf_file program = {0};
    int fd = open_regular_file(binary->path);
    if (!elf_file_from_fd(&program, fd) || !binary_matches(binary, fd) ||
        elf_file_has_dwarf(&program))
        return NULL;
    SCOPED_FREE char *build_id = elf_file_build_id(&program);
    if (!*build_id)
        return NULL;
    TRY(load_library());
    SCOPED(elf_file_deinit) struct elf_file debug = {0};
    SCOPED_FREE char *path = NULL;
    TRY(download(build_id, &debug, &path));
    SCOPED_FREE char *received_id = elf_file_build_id(&debug);
    if (!string_equals(received_id, build_id) || !elf_file_has_dwarf(&debug))
        return NULL;

    SCOPED_FREE char *shared_id = debug_file_shared_id(&debug);
    SCOPED(elf_file_deinit) struct elf_file shared = {0};
    SCOPED_FREE char *shared_path = NULL;
    if (*shared_id)
        TRY(download(shared_id, &shared, &shared_path));
    free(*cache_folder);
    *cache_folder = string_format("%.*s..", (int)(path_base_name(path) - path), path);
    return NULL;
}
