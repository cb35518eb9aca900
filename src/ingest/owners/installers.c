#include "ingest/owners/installers.h"

#include "base/file.h"
#include "base/safe/clock.h"
#include "base/wildcards.h"
#include "profile/model/ownership.h"

#include <glob.h>
#include <pthread.h>
#include <sys/stat.h>

void installer_records_deinit(struct installer_records *records) {
    id_map_deinit(&records->is_installation);
    id_map_deinit(&records->is_python_library);
    id_map_deinit(&records->packaged_files);
    id_map_deinit(&records->seen_sites);
}

static uint64_t key_of_path(const char *path) {
    return hash_string(path);
}

static bool set_holds(const struct id_map *set, const char *path) {
    uint32_t unused;
    return id_map_get(set, key_of_path(path), &unused);
}

static bool holds_any(const char *folder, const char *const *names) {
    for (; *names; names++) {
        SCOPED_FREE char *path = path_join(folder, *names);
        if (access(path, F_OK) == 0)
            return true;
    }
    return false;
}

static bool read_in(const char *folder, const char *name, struct text *contents) {
    SCOPED_FREE char *path = path_join(folder, name);
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && read_file(path, contents);
}

// A home folder has a .spack and an easybuild too, which hold settings and whole trees.
static bool has_installer_mark(const char *prefix) {
    if (holds_any(prefix,
                  NAMES("conda-meta", "pyvenv.cfg", ".spack/spec.json", ".spack/spec.yaml")))
        return true;
    return holds_any(prefix, NAMES(".spack", "easybuild")) &&
           !holds_any(prefix, NAMES(".bashrc", ".profile", ".ssh", ".git", ".spack/cache",
                                    "easybuild/software", "easybuild/modules"));
}

// What somebody else installed, as an administrator does for environment modules.
static bool belongs_to_another_user(const struct installer_records *records, const char *prefix) {
    struct stat installed, working;
    return records->working_folder && !string_starts_with(records->working_folder, prefix) &&
           stat(prefix, &installed) == 0 && stat(records->working_folder, &working) == 0 &&
           installed.st_uid != working.st_uid && installed.st_uid != geteuid() && geteuid() != 0 &&
           !holds_any(prefix, NAMES(".git", "CMakeCache.txt"));
}

static bool is_in_installation(struct installer_records *records, const char *path) {
    for (const char *at = path + 1; (at = strchr(at, '/')); at++) {
        if (!name_matches(at, NAMES("/lib/*", "/lib64/*", "/libexec/*", "/bin/*", "/include/*",
                                    "/share/*", "/*-conda-linux-*")))
            continue;
        SCOPED_FREE char *prefix = string_copy_bytes(path, at - path);
        uint32_t is_one;
        if (!id_map_get(&records->is_installation, key_of_path(prefix), &is_one)) {
            is_one = has_installer_mark(prefix) || belongs_to_another_user(records, prefix);
            id_map_set(&records->is_installation, key_of_path(prefix), is_one);
        }
        if (is_one)
            return true;
    }
    return false;
}

// Packagers build from a local folder too, and leave its name behind.
static bool was_built_from_local_folder(const char *dist_info) {
    SCOPED_TEXT origin = {0}, installer = {0};
    if (!read_in(dist_info, "direct_url.json", &origin))
        return false;
    read_in(dist_info, "INSTALLER", &installer);
    const char *json = text_string(&origin);
    return strstr(json, "\"dir_info\"") && strstr(json, "\"file:") &&
           !name_matches(text_string(&installer), NAMES("conda*", "*mamba*", "rpm*", "debian*")) &&
           !name_matches(json, NAMES("*/conda-bld/*", "*/feedstock_root/*", "*/croot/*",
                                     "*/work\"*", "*/spack-stage*", "*/spack-src*", "*/easybuild/*",
                                     "*/builddir/build/*", "*/cvmfs/*"));
}

static void read_site_folder(const char *site, struct id_map *locally_built_files) {
    const char *python = path_python_folder(site);
    SCOPED_FREE char *prefix = string_copy_bytes(site, python ? python - site : 0);
    if (*prefix && !holds_any(prefix, NAMES("conda-meta", "pyvenv.cfg")) &&
        has_installer_mark(prefix))
        return;
    SCOPED_DIR DIR *entries = opendir(site);
    for (struct dirent *entry; entries && (entry = readdir(entries));) {
        SCOPED_FREE char *dist_info = path_join(site, entry->d_name);
        SCOPED_TEXT listing = {0};
        if (!string_ends_with(dist_info, ".dist-info") || !was_built_from_local_folder(dist_info) ||
            !read_in(dist_info, "RECORD", &listing))
            continue;
        for (char *rest = listing.bytes, *line; (line = strsep(&rest, "\n"));) {
            bool is_quoted = *line == '"';
            SCOPED_FREE char *path = string_format(
                "%s/%.*s", site, (int)strcspn(line + is_quoted, is_quoted ? "\"" : ","),
                line + is_quoted);
            id_map_set(locally_built_files, key_of_path(path), 0);
        }
    }
}

// Installing a package changes the time of its folder.
static uint64_t key_of_site(const char *site) {
    struct stat status = {0};
    stat(site, &status);
    return hash_combine(key_of_path(site), timespec_to_ns(status.st_mtim));
}

// A folder may hold hundreds of packages, on a slow file system. So it is read once for all of a
// job's ranks, and while the program still runs.
static bool is_of_local_package(struct installer_records *records, const char *path,
                                const char *package) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static struct id_map read_sites, locally_built_files;
    SCOPED_FREE char *site = string_copy_bytes(path, package - 1 - path);
    uint32_t unused;
    pthread_mutex_lock(&lock);
    if (!set_holds(&records->seen_sites, site)) {
        id_map_set(&records->seen_sites, key_of_path(site), 0);
        uint64_t key = key_of_site(site);
        if (!id_map_get(&read_sites, key, &unused))
            read_site_folder(site, &locally_built_files);
        id_map_set(&read_sites, key, 0);
    }
    bool is_local = set_holds(&locally_built_files, path);
    pthread_mutex_unlock(&lock);
    return is_local;
}

void installers_read_ahead(struct installer_records *records, const char *path) {
    size_t length;
    const char *package = *path == '/' ? path_python_package(path, &length) : NULL;
    if (package)
        is_of_local_package(records, path, package);
}

// Python itself knows its library by os.py.
static bool is_only_named_like_python(struct installer_records *records, const char *path,
                                      const char *python) {
    const char *end = strchrnul(strchr(python + 1, '/') + 1, '/');
    SCOPED_FREE char *folder = string_copy_bytes(path, end - path);
    uint32_t is_real;
    if (!id_map_get(&records->is_python_library, key_of_path(folder), &is_real)) {
        is_real = holds_any(folder, NAMES("os.py", "os.pyc", "site-packages", "lib-dynload")) ||
                  !is_folder(folder);
        id_map_set(&records->is_python_library, key_of_path(folder), is_real);
    }
    SCOPED_FREE char *prefix = string_copy_bytes(path, python + 1 - path);
    return !is_real && python > path && !path_looks_like_library(prefix);
}

// Only /opt holds both the system's packages and people's own programs.
static bool is_of_system_package(struct installer_records *records, const char *path) {
    if (!string_starts_with(path, "/opt/"))
        return false;
    SCOPED(globfree) glob_t lists = {0};
    if (!records->has_read_packages)
        glob("/var/lib/dpkg/info/*.list", GLOB_NOSORT, NULL, &lists);
    records->has_read_packages = true;
    for (size_t i = 0; i < lists.gl_pathc; i++) {
        SCOPED_TEXT listing = {0};
        read_file(lists.gl_pathv[i], &listing);
        for (const char *at = text_string(&listing); (at = strstr(at, "\n/opt/")); at++)
            id_map_set(&records->packaged_files, hash_bytes(at + 1, strcspn(at + 1, "\n")), 0);
    }
    return set_holds(&records->packaged_files, path);
}

enum owner installer_records_owner(struct installer_records *records, const char *path) {
    size_t length;
    if (*path != '/')
        return OWNER_UNKNOWN;
    const char *package = path_python_package(path, &length), *python = path_python_folder(path);
    if (package)
        return is_of_local_package(records, path, package) ? OWNER_USER : OWNER_UNKNOWN;
    if (python && is_only_named_like_python(records, path, python))
        return is_in_installation(records, path) ? OWNER_LIBRARY : OWNER_USER;
    if (path_looks_like_library(path))
        return OWNER_UNKNOWN;
    return is_in_installation(records, path) || is_of_system_package(records, path) ? OWNER_LIBRARY
                                                                                    : OWNER_UNKNOWN;
}
