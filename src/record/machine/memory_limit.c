#include "record/machine/memory_limit.h"

#include "base/file.h"
#include "base/memory.h"

#define CGROUP_ROOT "/sys/fs/cgroup"

int64_t number_after_key(const char *text, const char *key) {
    for (const char *at = text; (at = strstr(at, key)); at++)
        if (at == text || at[-1] == '\n')
            return strtoll(at + strlen(key), NULL, 10);
    return 0;
}

// Version 1's memory controller, if it has one; else version 2's group. A container shows its own
// group at the root, where the climb from a path that does not exist ends.
static char *group_folder(void) {
    const char *assumed = getenv("AUGER_ASSUME_CGROUP");
    SCOPED_TEXT groups = {0};
    if (assumed || !read_file("/proc/self/cgroup", &groups))
        return string_copy(assumed ?: "");
    const char *first = strstr(text_string(&groups), ":memory:"),
               *second = strstr(text_string(&groups), "0::");
    const char *path = first ? first + strlen(":memory:") : second ? second + strlen("0::") : "";
    return string_format(CGROUP_ROOT "%s%.*s", first ? "/memory" : "", (int)strcspn(path, "\n"),
                         path);
}

static bool climb(char *folder) {
    char *slash = strrchr(folder, '/');
    if (slash)
        *slash = '\0';
    return string_starts_with(folder, CGROUP_ROOT);
}

// Each version has its own name for the file.
static bool read_either(const char *folder, const char *name, const char *older_name,
                        struct text *contents) {
    SCOPED_FREE char *path = path_join(folder, name), *older_path = path_join(folder, older_name);
    return read_file(path, contents) || read_file(older_path, contents);
}

int64_t memory_limit_bytes(void) {
    int64_t least = (int64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
    SCOPED_FREE char *folder = group_folder();
    do {
        SCOPED_TEXT limit = {0};
        read_either(folder, "memory.max", "memory.limit_in_bytes", &limit);
        int64_t bytes = strtoll(text_string(&limit), NULL, 10);
        least = bytes > 0 ? MIN(least, bytes) : least;
    } while (climb(folder));
    return least;
}

static int64_t kilobytes_in(const char *path, const char *key) {
    SCOPED_TEXT text = {0};
    read_file(path, &text);
    return number_after_key(text_string(&text), key);
}

int64_t memory_free_bytes(void) {
    int64_t least = 1024 * kilobytes_in("/proc/meminfo", "MemAvailable:");
    SCOPED_FREE char *folder = group_folder();
    do {
        SCOPED_TEXT limit = {0}, used = {0};
        read_either(folder, "memory.max", "memory.limit_in_bytes", &limit);
        read_either(folder, "memory.current", "memory.usage_in_bytes", &used);
        int64_t bytes = strtoll(text_string(&limit), NULL, 10);
        least = bytes > 0 ? MIN(least, bytes - strtoll(text_string(&used), NULL, 10)) : least;
    } while (climb(folder));
    return least;
}

int64_t own_anonymous_bytes(void) {
    return 1024 * kilobytes_in("/proc/self/status", "RssAnon:");
}

int64_t memory_kill_count(void) {
    SCOPED_FREE char *folder = group_folder();
    SCOPED_TEXT counts = {0};
    while (!read_either(folder, "memory.events", "memory.oom_control", &counts) && climb(folder))
        continue;
    if (!counts.length)
        read_file("/proc/vmstat", &counts);
    return number_after_key(text_string(&counts), "oom_kill ");
}
