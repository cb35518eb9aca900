#include "symbols/dwarf_module.h"

#include "base/demangle.h"
#include "symbols/machine_code.h"

#include <dwarf.h>

void dwarf_module_deinit(struct dwarf_module *module) {
    vector_for_each (table, &module->tables) {
        line_table_deinit(*table);
        free(*table);
    }
    vector_deinit(&module->tables);
    vector_deinit(&module->functions);
    id_map_deinit(&module->table_of_unit);
    id_map_deinit(&module->function_of_entry);
    scope_index_deinit(&module->scopes);
    dwarf_package_deinit(&module->package);
    dwarf_file_deinit(&module->main);
    dwarf_file_deinit(&module->shared);
}

struct line_table *dwarf_module_line_table(struct dwarf_module *module, Dwarf_CU *unit) {
    uint32_t id;
    if (id_map_get(&module->table_of_unit, (uintptr_t)unit, &id))
        return module->tables.items[id];
    struct line_table *table = NEW(struct line_table);
    Dwarf_Die entry;
    if (dwarf_cu_info(unit, NULL, NULL, &entry, NULL, NULL, NULL, NULL) == 0 &&
        dwarf_hasattr(&entry, DW_AT_stmt_list)) {
        Dwarf *home = dwarf_cu_getdwarf(entry.cu);
        if (home == module->main.dwarf || home == module->shared.dwarf)
            line_table_init(table, home == module->main.dwarf ? &module->main : &module->shared,
                            dwarf_number_of(&entry, DW_AT_stmt_list),
                            dwarf_string_of(&entry, DW_AT_comp_dir) ?: "");
    }
    id_map_set(&module->table_of_unit, (uintptr_t)unit, module->tables.count);
    vector_push(&module->tables, table);
    return table;
}

void dwarf_module_link_split_unit(struct dwarf_module *module, Dwarf_CU *skeleton,
                                  Dwarf_CU *split) {
    uint32_t id;
    dwarf_module_line_table(module, skeleton);
    if (id_map_get(&module->table_of_unit, (uintptr_t)skeleton, &id))
        id_map_set(&module->table_of_unit, (uintptr_t)split, id);
}

const char *dwarf_module_file(struct dwarf_module *module, Dwarf_CU *unit, uint64_t number) {
    struct line_table *table = dwarf_module_line_table(module, unit);
    if (number >= table->files.count)
        return "";
    struct line_file *file = &table->files.items[number];
    if (!file->whole_path) {
        SCOPED_FREE char *path = line_table_path(table, file);
        // gcc's <built-in> and <artificial> are no files.
        file->whole_path =
            *path_base_name(path) == '<' ? "" : string_pool_keep(module->strings, path);
    }
    return file->whole_path;
}

static const char *producer_of(Dwarf_Die *entry) {
    Dwarf_Die unit;
    return (dwarf_diecu(entry, &unit, NULL, NULL) ? dwarf_string_of(&unit, DW_AT_producer) : NULL)
               ?: "";
}

// dwz's partial units state no language, so the unit with the code stands in for them.
static uint64_t language_of(Dwarf_Die *origin, Dwarf_Die *copy) {
    Dwarf_Die unit;
    uint64_t language =
        dwarf_diecu(origin, &unit, NULL, NULL) ? dwarf_number_of(&unit, DW_AT_language) : 0;
    if (!language && dwarf_diecu(copy, &unit, NULL, NULL))
        language = dwarf_number_of(&unit, DW_AT_language);
    return language;
}

static bool is_cxx(uint64_t language) {
    enum { LANGUAGE_CXX_17 = 0x2a, LANGUAGE_CXX_20 = 0x2b, LANGUAGE_CXX_23 = 0x3a };
    return language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_03 ||
           language == DW_LANG_C_plus_plus_11 || language == DW_LANG_C_plus_plus_14 ||
           language == LANGUAGE_CXX_17 || language == LANGUAGE_CXX_20 ||
           language == LANGUAGE_CXX_23;
}

static bool is_fortran(uint64_t language) {
    enum { LANGUAGE_FORTRAN_18 = 0x2d };
    return language == DW_LANG_Fortran77 || language == DW_LANG_Fortran90 ||
           language == DW_LANG_Fortran95 || language == DW_LANG_Fortran03 ||
           language == DW_LANG_Fortran08 || language == LANGUAGE_FORTRAN_18;
}

// Returns whether the name is only partial.
static bool name_function(struct dwarf_module *module, Dwarf_Die *origin, uint64_t language,
                          struct text *name, struct text *signature) {
    const char *linkage_name = dwarf_linkage_name_of(origin);
    const char *plain_name = dwarf_string_of(origin, DW_AT_name) ?: linkage_name ?: "";
    if (linkage_name && demangle(linkage_name, name, signature))
        return false;
    const char *public_name = symbol_table_public_name(module->symbols, linkage_name ?: plain_name);
    if (language == DW_LANG_Go) { // its own ".cold" or ".1" is no compiler's suffix
        text_truncate(name, 0);
        text_truncate(signature, 0);
        text_append(name, plain_name);
        text_append(signature, plain_name);
        return false;
    }
    bool is_whole = demangle(public_name ?: plain_name, name, signature) || public_name;
    if (is_whole || strstr(plain_name, "._omp_fn."))
        return false;
    if (!*plain_name || language == DW_LANG_Mips_Assembler)
        return true;
    if (!is_fortran(language) && !is_cxx(language))
        return false;
    // With -g1 or -gline-tables-only there are no scopes and no types.
    const char *producer = producer_of(origin);
    bool is_bare = strstr(producer, "clang") ? !dwarf_has(origin, DW_AT_decl_line)
                                             : strstr(producer, " -g1") != NULL;
    if (is_bare || (is_cxx(language) && dwarf_has_c_linkage(&module->scopes, origin)))
        return is_bare;
    text_truncate(name, 0);
    text_truncate(signature, 0);
    dwarf_append_qualified_name(&module->scopes, origin, name);
    text_append(signature, text_string(name));
    if (is_cxx(language))
        dwarf_append_parameters(&module->scopes, origin, signature);
    return false;
}

static void locate_definition(struct dwarf_module *module, Dwarf_Die *origin,
                              struct symbol_frame *frame) {
    Dwarf_Die closure, *entry = origin;
    if (!dwarf_has(origin, DW_AT_decl_line) &&
        dwarf_find_closure(&module->scopes, origin, &closure))
        entry = &closure;
    Dwarf_Attribute file;
    Dwarf_Word number;
    frame->definition_file = "";
    if (dwarf_formudata(dwarf_attribute_of(entry, DW_AT_decl_file, &file), &number) == 0)
        frame->definition_file = dwarf_module_file(module, file.cu, number);
    if (*frame->definition_file)
        frame->definition_line = dwarf_number_of(entry, DW_AT_decl_line);
}

// gcc gives an OpenMP region no line of its own, but its code opens on the directive's.
static void locate_openmp_region(struct dwarf_module *module, Dwarf_Die *entry,
                                 struct symbol_frame *frame) {
    struct entry_ranges first = {&module->package, entry};
    if (!entry_ranges_next(&first))
        return;
    struct line_row row =
        line_table_opening_row(dwarf_module_line_table(module, entry->cu), first.start);
    if (row.is_found) {
        frame->definition_file = dwarf_module_file(module, entry->cu, row.file);
        frame->definition_line = row.line;
    }
}

struct dwarf_function dwarf_module_function(struct dwarf_module *module, Dwarf_Die *entry) {
    Dwarf_Die origin = dwarf_origin_of(entry);
    uint32_t id;
    if (id_map_get(&module->function_of_entry, (uintptr_t)origin.addr, &id))
        return module->functions.items[id];
    SCOPED_TEXT name = {0};
    SCOPED_TEXT signature = {0};
    struct dwarf_function function = {
        .frame.file = "",
        .is_name_partial =
            name_function(module, &origin, language_of(&origin, entry), &name, &signature)};
    function.frame.name = string_pool_keep(module->strings, text_string(&name));
    function.frame.signature = string_pool_keep(module->strings, text_string(&signature));
    locate_definition(module, &origin, &function.frame);
    if (strstr(function.frame.name, "._omp_fn."))
        locate_openmp_region(module, entry, &function.frame);
    id_map_set(&module->function_of_entry, (uintptr_t)origin.addr, module->functions.count);
    vector_push(&module->functions, function);
    return function;
}

static bool options_say_unoptimized(const char *producer) {
    const char *level = NULL;
    for (const char *at = producer; (at = strstr(at, " -O")); at++)
        level = at + strlen(" -O");
    if (level)
        return level[0] == '0';
    // No level means -O0 if gcc recorded its options at all. A link-time unit's are the linker's.
    return string_starts_with(producer, "GNU ") && strstr(producer, " -") &&
           !string_starts_with(producer, "GNU GIMPLE") && !string_starts_with(producer, "GNU AS");
}

// clang records no options, but in DWARF 5 it marks each function that it optimized.
static bool clang_left_unoptimized(Dwarf_Die *function) {
    Dwarf_Half version;
    return dwarf_cu_info(function->cu, &version, NULL, NULL, NULL, NULL, NULL, NULL) == 0 &&
           version >= 5 && !dwarf_hasattr(function, DW_AT_call_all_calls) &&
           dwarf_has(function, DW_AT_decl_line) && !dwarf_has(function, DW_AT_artificial);
}

bool dwarf_module_is_unoptimized(const struct dwarf_module *module, Dwarf_Die *function,
                                 uint64_t start) {
    Dwarf_Die origin = dwarf_origin_of(function);
    const char *producer = producer_of(function);
    if (string_starts_with(producer, "GNU GIMPLE")) // each function keeps its source's level
        producer = producer_of(&origin);
    bool is_silent_clang = strstr(producer, "clang version") && !strstr(producer, " -O");
    // The prologue tells where a pragma or attribute overrode the options.
    return (is_silent_clang ? clang_left_unoptimized(function)
                            : options_say_unoptimized(producer)) &&
           machine_code_sets_frame_pointer(module->symbols->binary, start);
}
