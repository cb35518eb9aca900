#include "profile/model/ownership.h"

#include "base/text.h"
#include "base/wildcards.h"
#include "profile/model/facts.h"

#include <ctype.h>

// clang-format off
static const char *const library_beginnings[] = {
    "/usr/include/", "/usr/lib/", "/usr/lib64/", "/usr/libexec/", "/usr/bin/", "/usr/sbin/",
    "/usr/share/", "/usr/src/debug/", "/usr/local/include/", "/usr/local/lib/", "/usr/local/lib64/",
    "/usr/local/src/conda/", "/usr/local/cuda", "/usr/local/go/", "/usr/local/Ascend/", "/lib/",
    "/lib64/", "/bin/", "/sbin/", "/cvmfs/", "/nix/store/", "/gnu/store/", "/snap/", "/rustc/",
    "/opt/conda/", "/opt/intel/", "/opt/nvidia/", "/opt/rocm", "/opt/rh/", "/opt/cray/",
    "/opt/homebrew/", "/System/", "node:", "[", "<frozen ", "../sysdeps/", "./sysdeps/", NULL};
static const char *const library_parts[] = {
    "site-packages/", "dist-packages/", "/include/c++/", "/lib/gcc/", "/lib/clang/", "/sysroot/usr/",
    "/conda-bld/", "/feedstock_root/", "/.pyenv/", "/opt/spack/", "/.cargo/registry/", "/.rustup/",
    "/go/pkg/mod/", "/node_modules/", "/racket/collects/", "/.conan2/", "/vcpkg_installed/",
    "/spack-stage", "/easybuild/software/", "/_deps/", "/torchinductor_", "/.triton/", "/.pytensor/",
    ":/Windows/", ":/WINDOWS/", ":/Program Files", "/AppData/Local/Programs/", NULL};
// For profiles that keep no folders (strip_dirs), or only those below site-packages (py-spy).
static const char *const known_packages[] = {
    "numpy", "scipy", "pandas", "matplotlib", "sklearn", "torch", "tensorflow", "jax", "numba",
    "sympy", "xarray", "dask", "h5py", "astropy", "networkx", "PIL", "IPython", "dateutil", "pytz",
    "pyarrow", "polars", "mpi4py", "requests", "urllib3", NULL};
static const char *const standard_modules[] = {
    "importlib", "multiprocessing", "concurrent", "asyncio", "collections", "json", "logging", "re",
    "encodings", "ctypes", "email", "threading.py", "runpy.py", "subprocess.py", "functools.py",
    "copy.py", "pickle.py", "random.py", "re.py", "sre_parse.py", "sre_compile.py", "enum.py",
    "typing.py", "abc.py", "os.py", "posixpath.py", "inspect.py", "dataclasses.py", "heapq.py",
    "contextlib.py", "selectors.py", "socket.py", "argparse.py", "warnings.py", "cProfile.py",
    "decimal.py", "fractions.py", "statistics.py", "_collections_abc.py", "_weakrefset.py", NULL};
// In a binary without debug information, these were linked in or made from templates.
static const char *const library_name_beginnings[] = {
    "std::", "__", "_IO_", "_dl_", "_int_", "boost::", "Eigen::", "pybind11::", "core::", "alloc::",
    "runtime.", "operator new", "operator delete", NULL};
// clang-format on

static bool begins_with_any(const char *string, const char *const *beginnings) {
    while (*beginnings && !(*string == **beginnings && string_starts_with(string, *beginnings)))
        beginnings++;
    return *beginnings != NULL;
}

static bool first_component_is_any(const char *path, const char *const *names) {
    size_t length = strcspn(path, "/\\");
    while (*names &&
           !(*path == **names && strlen(*names) == length && strncmp(path, *names, length) == 0))
        names++;
    return *names != NULL;
}

const char *path_python_package(const char *path, size_t *length) {
    const char *package = first_component_is_any(path, known_packages) ? path : NULL;
    for (const char *at = path; (at = strstr(at, "-packages")); at++) {
        const char *end = at + strlen("-packages");
        if (at - path >= 4 && (!strncmp(at - 4, "site", 4) || !strncmp(at - 4, "dist", 4)) &&
            (*end == '/' || *end == '\\'))
            package = end + 1;
    }
    if (package)
        *length = strcspn(package, "/\\.");
    return package;
}

const char *path_python_folder(const char *path) {
    for (const char *at = path; (at = strstr(at, "/lib")); at++) {
        const char *name = at + (string_starts_with(at, "/lib64/") ? 6 : 4);
        if (string_starts_with(name, "/python") && isdigit((unsigned char)name[7]) &&
            name[8] == '.')
            return at;
    }
    return NULL;
}

static bool is_in_windows_installation(const char *path) {
    const char *folder = strstr(path, "\\Lib\\") ?: strstr(path, "\\lib\\");
    SCOPED_FREE char *prefix = folder ? string_copy_bytes(path, folder - path) : NULL;
    return prefix && (first_component_is_any(folder + strlen("/lib/"), standard_modules) ||
                      name_matches(prefix, NAMES("*[Pp]ython*", "*conda*", "*forge*", "*env*")));
}

bool path_is_python_standard_library(const char *path) {
    size_t length;
    return !path_python_package(path, &length) &&
           (path_python_folder(path) || string_starts_with(path, "<frozen ") ||
            first_component_is_any(path, standard_modules) ||
            (strchr(path, '\\') && is_in_windows_installation(path)));
}

bool function_is_python(const struct profile *profile, const struct function *function) {
    return function->language == LANGUAGE_PYTHON ||
           (function->language == LANGUAGE_UNKNOWN &&
            string_ends_with(profile_string(profile, function->file), ".py"));
}

struct path_scan {
    const struct profile *profile;
    struct string_pool prefixes; // of Python installations, virtual and conda environments
    uint8_t *path_owners;        // by string_id; OWNER_UNKNOWN until asked
    bool runs_a_string;          // python -c
};

static void note_python_prefix(struct path_scan *scan, string_id id) {
    const char *path = profile_string(scan->profile, id), *folder = path_python_folder(path);
    if (folder && folder > path && scan->path_owners[id] != OWNER_USER)
        string_pool_intern_bytes(&scan->prefixes, path, folder - path);
}

static bool is_under_prefix(const struct path_scan *scan, const char *path) {
    static const char *const folders[] = {"/lib/",     "/lib64/", "/include/", "/bin/", "/x86_64-",
                                          "/aarch64-", 0};
    enum { MOST_PREFIXES = 64 };
    for (size_t i = 0; i < MIN(scan->prefixes.strings.count, MOST_PREFIXES); i++) {
        const char *prefix = scan->prefixes.strings.items[i];
        // What pip installs in ~/.local or /usr/local stands beside the user's own programs.
        bool is_shared = string_ends_with(prefix, "local");
        if (!is_shared && string_starts_with(path, prefix) &&
            begins_with_any(path + strlen(prefix), folders))
            return true;
    }
    return false;
}

bool path_looks_like_library(const char *given) {
    SCOPED_FREE char *path = string_copy(given);
    for (char *backslash = path; (backslash = strchr(backslash, '\\'));)
        *backslash = '/';
    size_t length;
    if (begins_with_any(path, library_beginnings) || path_python_package(path, &length) ||
        path_is_python_standard_library(given))
        return true;
    for (const char *const *part = library_parts; *part; part++)
        if (strstr(path, *part))
            return true;
    return false;
}

bool name_looks_like_library(const char *name) {
    return begins_with_any(name, library_name_beginnings) || string_ends_with(name, "@plt");
}

static bool is_library_path(struct path_scan *scan, string_id id) {
    const char *path = profile_string(scan->profile, id);
    if (scan->path_owners[id] == OWNER_UNKNOWN)
        scan->path_owners[id] = path_looks_like_library(path) || is_under_prefix(scan, path)
                                    ? OWNER_LIBRARY
                                    : OWNER_USER;
    return scan->path_owners[id] == OWNER_LIBRARY;
}

bool name_is_of_generated_method(const char *name) {
    return string_ends_with(name, "__") || strstr(name, "__create_fn__");
}

// Code that Python compiled from a string is the user's if the user typed it.
static bool is_typed_code(const struct path_scan *scan, const char *file, const char *name) {
    if (string_equals(file, "<string>"))
        return scan->runs_a_string && !name_is_of_generated_method(name);
    return name_matches(file, NAMES("<stdin*", "<console>", "<ipython-input*", "<python-input*",
                                    "<timed *", "<magic-timeit*", "<timeit-src>"));
}

static enum owner owner_of(struct path_scan *scan, const struct function *function) {
    const struct profile *profile = scan->profile;
    const char *file = profile_string(profile, function->file);
    const char *name = profile_string(profile, function->name);
    string_id module = profile->modules.items[function->module].path;
    if (function->language == LANGUAGE_MARKER || function->language == LANGUAGE_DEVICE)
        return OWNER_UNKNOWN;
    if (function->flags & (FUNCTION_INTERPRETER | FUNCTION_STARTUP))
        return OWNER_LIBRARY;
    if (function->owner)
        return function->owner;
    if ((module && is_library_path(scan, module)) ||
        (function->file && is_library_path(scan, function->file)))
        return OWNER_LIBRARY;
    if (function_is_python(profile, function) && (!*file || *file == '<' || *file == '~'))
        return is_typed_code(scan, file, name) ? OWNER_USER : OWNER_LIBRARY;
    if (*file)
        return OWNER_USER;
    if (name_looks_like_library(name))
        return OWNER_LIBRARY;
    // A module without a folder may be any library.
    return strchr(profile_string(profile, module), '/') ? OWNER_USER : OWNER_UNKNOWN;
}

static bool has_undecided_code(const struct profile *profile) {
    for (function_id id = 1; id < profile->functions.count; id++) {
        const struct function *function = &profile->functions.items[id];
        if (!function->owner && function->language != LANGUAGE_MARKER)
            return true;
    }
    return false;
}

static void note_python_prefixes(struct path_scan *scan) {
    const struct profile *profile = scan->profile;
    SCOPED_FREE bool *is_seen = NEW_ARRAY(bool, string_pool_count(&profile->strings));
    vector_for_each (module, &profile->modules)
        note_python_prefix(scan, module->path);
    vector_for_each (function, &profile->functions) {
        if (!is_seen[function->file] && function_is_python(profile, function))
            note_python_prefix(scan, function->file);
        is_seen[function->file] = true;
    }
}

uint8_t *profile_function_owners(const struct profile *profile, const uint8_t *path_evidence) {
    size_t string_count = string_pool_count(&profile->strings);
    SCOPED_FREE uint8_t *path_owners = NEW_ARRAY(uint8_t, string_count);
    if (path_evidence)
        memcpy(path_owners, path_evidence, string_count);
    const char *command = profile_fact_text(profile, FACT_COMMAND);
    const char *option = command ? strstr(command, " -c ") : NULL;
    const char *script = command ? strstr(command, ".py ") : NULL;
    struct path_scan scan = {.profile = profile,
                             .path_owners = path_owners,
                             .runs_a_string = option && (!script || option < script)};
    if (has_undecided_code(profile))
        note_python_prefixes(&scan);
    uint8_t *owners = NEW_ARRAY(uint8_t, profile->functions.count);
    for (function_id id = 1; id < profile->functions.count; id++)
        owners[id] = owner_of(&scan, &profile->functions.items[id]);
    string_pool_deinit(&scan.prefixes);
    return owners;
}
