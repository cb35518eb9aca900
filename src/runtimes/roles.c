#include "runtimes/tables.h"

#include "base/table.h"
#include "base/text.h"
#include "base/vector.h"

#include <pthread.h>

static const struct role_row *const native_tables[] = {
    blas_rows, cpython_rows, cxx_rows,    device_runtime_rows, io_library_rows,
    libc_rows, mpi_rows,     openmp_rows, other_language_rows, pool_rows};

const char *without_libc_prefixes(const char *name) {
    static const char *const prefixes[] = {"GI_", "libc_", "IO_", "new_"};
    name += strspn(name, "_");
    for (size_t i = 0; i < ARRAY_COUNT(prefixes); i++) {
        if (string_starts_with(name, prefixes[i]))
            name += strlen(prefixes[i]);
        name += strspn(name, "_");
    }
    return name;
}

static role_set look_up(const struct role_row *table, const char *name, const char *call,
                        const char *place) {
    role_set roles = 0;
    for (const struct role_row *row = table; row->roles; row++)
        if ((!row->places || name_matches(place, row->places)) &&
            (!row->names || name_matches(name, row->names)) &&
            (!row->calls || name_matches(call, row->calls)))
            roles |= row->roles;
    return roles;
}

static role_set look_up_native(const char *name, const char *module) {
    const char *call = without_libc_prefixes(name);
    role_set roles = 0;
    for (size_t i = 0; i < ARRAY_COUNT(native_tables); i++)
        roles |= look_up(native_tables[i], name, call, module);
    return roles;
}

static role_set look_up_python(const char *name, const char *file) {
    return look_up(python_library_rows, name, name, file);
}

// The answers are kept, so that `record` can ask while the program still runs.
static role_set recall(role_set (*find)(const char *, const char *), const char *name,
                       const char *place) {
    enum { MOST_KEPT = 1 << 16 };
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static struct id_map index_of_key;
    static VECTOR(role_set) answers;
    uint64_t key = hash_combine(hash_string(name) + (uintptr_t)find, hash_string(place));
    uint32_t index;
    pthread_mutex_lock(&lock);
    bool is_kept = id_map_get(&index_of_key, key, &index);
    role_set roles = is_kept ? answers.items[index] : find(name, place);
    if (!is_kept && answers.count < MOST_KEPT) {
        id_map_set(&index_of_key, key, answers.count);
        vector_push(&answers, roles);
    }
    pthread_mutex_unlock(&lock);
    return roles;
}

role_set native_roles(const char *name, const char *module_path) {
    return recall(look_up_native, name, path_base_name(module_path));
}

role_set python_roles(const char *qualified_name, const char *file) {
    const char *dot = strrchr(qualified_name, '.');
    return recall(look_up_python, dot ? dot + 1 : qualified_name, file);
}

role_set device_roles(const char *kernel_name) {
    return look_up(device_kernel_rows, kernel_name, kernel_name, "");
}
