#include "runtimes/tables.h"

#include "base/text.h"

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

role_set native_roles(const char *name, const char *module_path) {
    const char *module = path_base_name(module_path), *call = without_libc_prefixes(name);
    role_set roles = 0;
    for (size_t i = 0; i < ARRAY_COUNT(native_tables); i++)
        roles |= look_up(native_tables[i], name, call, module);
    return roles;
}

role_set python_roles(const char *qualified_name, const char *file) {
    const char *dot = strrchr(qualified_name, '.');
    const char *name = dot ? dot + 1 : qualified_name;
    return look_up(python_library_rows, name, name, file);
}

role_set device_roles(const char *kernel_name) {
    return look_up(device_kernel_rows, kernel_name, kernel_name, "");
}
