#include "analysis/run/debug_packages.h"

#include "base/file.h"
#include "base/safe/clock.h"
#include "base/wildcards.h"

#include <fcntl.h>
#include <glob.h>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>

// dpkg-query takes ten times as long. Where /lib is a link to /usr/lib, a list may have either.
static char *find_in_dpkg_lists(const char *path, const char *package_prefix) {
    SCOPED_FREE char *line = string_format("\n%s\n", path);
    SCOPED_FREE char *old_line =
        string_format("\n%s\n", path + (string_starts_with(path, "/usr/") ? strlen("/usr") : 0));
    SCOPED_FREE char *lists_pattern = string_format(
        "%s/info/%s*.list", getenv("DPKG_ADMINDIR") ?: "/var/lib/dpkg", package_prefix);
    SCOPED(globfree) glob_t lists = {0};
    glob(lists_pattern, GLOB_NOSORT, NULL, &lists);
    SCOPED_TEXT listing = {0};
    for (size_t i = 0; i < lists.gl_pathc; i++) {
        text_truncate(&listing, 0);
        read_file(lists.gl_pathv[i], &listing);
        if (!strstr(text_string(&listing), line) && !strstr(text_string(&listing), old_line))
            continue;
        const char *name = path_base_name(lists.gl_pathv[i]);
        return string_copy_bytes(name, MIN(strcspn(name, ":"), strlen(name) - strlen(".list")));
    }
    return NULL;
}

// Most files are named after their package, which saves reading a thousand lists.
static char *find_with_dpkg(const char *path) {
    const char *name = path_base_name(path);
    SCOPED_FREE char *stem = string_copy_bytes(name, strcspn(name, ".-_"));
    return find_in_dpkg_lists(path, stem) ?: find_in_dpkg_lists(path, "");
}

static char *find_with_rpm(char *path) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return NULL;
    SCOPED_FD int output = ends[0];
    SCOPED(posix_spawn_file_actions_destroy) posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    pid_t pid;
    int status =
        posix_spawnp(&pid, "rpm", &actions, NULL,
                     (char *[]){"rpm", "-qf", "--queryformat", "%{NAME}\n", path, NULL}, environ);
    close(ends[1]);
    SCOPED_TEXT names = {0};
    if (status == 0 && read_to_end(output, &names) && waitpid(pid, &status, 0) == pid &&
        status == 0 && names.length)
        return string_copy_bytes(names.bytes, strcspn(names.bytes, "\n"));
    return NULL;
}

static char *debian_advice(const char *package) {
    const char *python = strstr(package, "python3.");
    if (string_equals(package, "libc6"))
        return string_copy("install the package libc6-dbg");
    if (name_matches(package, NAMES("python3.*", "libpython3.*")))
        return string_format("install the package %.*s-dbg", (int)strcspn(python, "-"), python);
    return string_format("install the package %s-dbgsym", package);
}

char *debug_package_advice(const struct profile *profile, module_id id) {
    const struct module *module = &profile->modules.items[id];
    SCOPED_FREE char *path = realpath(profile_string(profile, module->path), NULL);
    struct stat status;
    if (!path || !name_matches(path, NAMES("/usr/*", "/lib*", "/bin/*", "/sbin/*")) ||
        string_starts_with(path, "/usr/local/") || stat(path, &status) != 0 ||
        status.st_size != module->size_bytes || timespec_to_ns(status.st_mtim) != module->mtime_ns)
        return NULL;
    SCOPED_FREE char *debian = find_with_dpkg(path);
    SCOPED_FREE char *rpm = debian ? NULL : find_with_rpm(path);
    if (!debian && !rpm)
        return NULL;
    SCOPED_FREE char *install =
        debian ? debian_advice(debian) : string_format("run `dnf debuginfo-install %s`", rpm);
    return string_format("%s and run `auger import` on this result; or, without root, set "
                         "DEBUGINFOD_URLS and run `auger report`",
                         install);
}
