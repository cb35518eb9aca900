#include "symbols/symbol_table.h"

#include "symbols/machine_code.h"
#include "symbols/unwind_ranges.h"

void symbol_table_deinit(struct symbol_table *table) {
    vector_deinit(&table->symbols);
    vector_deinit(&table->unwind_ranges);
    vector_deinit(&table->aliases);
    id_table_deinit(&table->alias_index);
    id_map_deinit(&table->name_counts);
}

static const code_ranges *unwind_ranges_of(struct symbol_table *table) {
    if (!table->has_unwind_ranges)
        unwind_ranges_read(table->binary, &table->unwind_ranges);
    table->has_unwind_ranges = true;
    return &table->unwind_ranges;
}

// The end of the symbol's section, or 0 if that holds no code.
static uint64_t code_section_end(const struct elf_file *file, const GElf_Sym *symbol) {
    GElf_Shdr header;
    if (!gelf_getshdr(elf_getscn(file->elf, symbol->st_shndx), &header) ||
        !(header.sh_flags & SHF_EXECINSTR) || symbol->st_value < header.sh_addr)
        return 0;
    return header.sh_addr + header.sh_size;
}

// Bytes up to the last NUL, so that a string at any offset within them ends.
static struct cursor string_section(const struct elf_file *file, size_t index) {
    struct elf_section section = {.handle = elf_getscn(file->elf, index)};
    if (!gelf_getshdr(section.handle, &section.header) || section.header.sh_type != SHT_STRTAB)
        return cursor_over(NULL, 0);
    struct cursor bytes = elf_file_section_bytes(file, &section);
    const uint8_t *last = cursor_left(&bytes) ? memrchr(bytes.at, 0, cursor_left(&bytes)) : NULL;
    return cursor_over(bytes.at, last ? last - bytes.at : 0);
}

static void add_section(struct symbol_table *table, const struct elf_file *file,
                        const struct elf_section *section) {
    Elf_Data *data = elf_getdata(section->handle, NULL);
    struct cursor names = string_section(file, section->header.sh_link);
    GElf_Sym symbol;
    const char *unit = NULL;
    for (int i = 1; data && gelf_getsym(data, i, &symbol); i++) {
        int type = GELF_ST_TYPE(symbol.st_info);
        if (type == STT_FILE)
            unit = symbol.st_name && symbol.st_name < cursor_left(&names)
                       ? (const char *)names.start + symbol.st_name
                       : NULL;
        if ((type != STT_FUNC && type != STT_GNU_IFUNC && type != STT_NOTYPE) ||
            symbol.st_shndx == SHN_UNDEF || symbol.st_name == 0 ||
            symbol.st_name >= cursor_left(&names))
            continue;
        struct code_range range = {.start = symbol.st_value,
                                   .end = symbol.st_value + symbol.st_size,
                                   .name = (const char *)names.start + symbol.st_name,
                                   .unit = GELF_ST_BIND(symbol.st_info) == STB_LOCAL ? unit : NULL,
                                   .binding = GELF_ST_BIND(symbol.st_info),
                                   .is_unsized = symbol.st_size == 0};
        // Assemblers and annobin leave labels such as .L5 and $x, which are no functions.
        if (type == STT_NOTYPE && (strchr(".$", *range.name) || !code_section_end(file, &symbol)))
            continue;
        if (range.is_unsized)
            range.end = code_section_end(file, &symbol);
        if (range.start < range.end)
            vector_push(&table->symbols, range);
    }
}

void symbol_table_add_file(struct symbol_table *table, const struct elf_file *file) {
    for (struct elf_section section = {0}; elf_file_next_section(file, &section);)
        if (section.header.sh_type == SHT_SYMTAB || section.header.sh_type == SHT_DYNSYM)
            add_section(table, file, &section);
}

// Lower is better: the name that a programmer would have called.
static uint64_t name_penalty(const struct code_range *symbol) {
    const char *name = symbol->name;
    size_t length = strcspn(name, "@");
    // The vDSO's plain names would read as libc's wrappers calling themselves.
    size_t underscores = string_starts_with(name, "__vdso_") ? 0 : 1 + strspn(name, "_");
    // Kept only for old programs, like cfree for free.
    bool is_old_version = name[length] == '@' && name[length + 1] != '@';
    return (uint64_t)symbol->is_unsized << 60 | (uint64_t)(symbol->binding == STB_LOCAL) << 59 |
           (uint64_t)MIN(underscores, 15) << 50 | (uint64_t)is_old_version << 49 | length;
}

static bool is_better_name(const struct code_range *a, const struct code_range *b) {
    uint64_t penalty_a = name_penalty(a), penalty_b = name_penalty(b);
    return penalty_a != penalty_b ? penalty_a < penalty_b : strcmp(a->name, b->name) < 0;
}

// Only reserved C names count: a linker also merges unrelated functions whose code is equal.
static bool is_internal_name(const char *name) {
    return name[0] == '_' && name[1] != 'Z' && name[1] != 'R';
}

static const struct code_range *best_of(const struct code_range *group, size_t count) {
    const struct code_range *best = group;
    for (size_t i = 1; i < count; i++)
        if (is_better_name(&group[i], best))
            best = &group[i];
    return best;
}

static void remember_aliases(struct symbol_table *table, const struct code_range *group,
                             size_t count, const char *best_name) {
    for (size_t i = 0; i < count; i++) {
        const char *name = group[i].name;
        if (name == best_name || !is_internal_name(name))
            continue;
        id_table_add(&table->alias_index, hash_string(name), table->aliases.count);
        vector_push(&table->aliases, (struct symbol_alias){name, best_name});
    }
}

// An alias that was written on purpose is weak, reserved, or spelled much like the other name, as
// are a C++ constructor's two symbols.
static bool may_be_folded(const struct code_range *a, const struct code_range *b) {
    if (a->is_unsized || b->is_unsized || is_internal_name(a->name) || is_internal_name(b->name))
        return false;
    if (a->name[0] != '_' && b->name[0] != '_')
        return a->binding != STB_WEAK && b->binding != STB_WEAK && !strcasestr(a->name, b->name) &&
               !strcasestr(b->name, a->name);
    size_t same = 0;
    while (a->name[same] && a->name[same] == b->name[same])
        same++;
    return a->name[same] && b->name[same] &&
           !(same && strchr("CD", a->name[same - 1]) &&
             string_equals(a->name + same + 1, b->name + same + 1));
}

static void merge_aliases(struct symbol_table *table) {
    code_ranges *symbols = &table->symbols;
    size_t kept = 0;
    uint64_t sized_reach = 0;
    for (size_t first = 0, count; first < symbols->count; first += count) {
        const struct code_range *group = &symbols->items[first];
        for (count = 1; first + count < symbols->count && group[count].start == group->start;)
            count++;
        struct code_range best = *best_of(group, count);
        remember_aliases(table, group, count, best.name);
        for (size_t i = 0; i < count; i++) {
            if (!group[i].is_unsized)
                best.end = MAX(best.end, group[i].end);
            if (group[i].name != best.name && may_be_folded(&best, &group[i]))
                best.twin = group[i].name;
        }
        if (!best.is_unsized)
            sized_reach = MAX(sized_reach, best.end);
        else if (best.start < sized_reach)
            continue; // a label inside a function
        symbols->items[kept++] = best;
    }
    symbols->count = kept;
}

// A symbol without a size ends with its unwind entry, or else where anything else begins.
static void bound_unsized(struct symbol_table *table, size_t index) {
    struct code_range *symbol = &table->symbols.items[index];
    if (index + 1 < table->symbols.count)
        symbol->end = MIN(symbol->end, symbol[1].start);
    const code_ranges *entries = unwind_ranges_of(table);
    const struct code_range *own = code_ranges_find(entries, symbol->start);
    size_t next = code_ranges_count_up_to(entries, symbol->start);
    if (own)
        symbol->end = MIN(symbol->end, own->end);
    else if (next < entries->count)
        symbol->end = MIN(symbol->end, entries->items[next].start);
}

void symbol_table_finish(struct symbol_table *table) {
    code_ranges_sort(&table->symbols);
    merge_aliases(table);
    for (size_t i = 0; i < table->symbols.count; i++)
        if (table->symbols.items[i].is_unsized)
            bound_unsized(table, i);
    code_ranges_sort(&table->symbols);
}

void symbol_table_follow_jumps(struct symbol_table *table) {
    SCOPED_VECTOR(struct code_range) targets = {0};
    vector_for_each (symbol, &table->symbols) {
        uint64_t target = machine_code_sole_jump(table->binary, symbol->start, symbol->end);
        const struct code_range *entry = code_ranges_find(unwind_ranges_of(table), target);
        if (entry && entry->start == target && !symbol_table_name_at(table, target))
            vector_push(&targets, (struct code_range){
                                      .start = target, .end = entry->end, .name = symbol->name});
    }
    vector_for_each (target, &targets)
        vector_push(&table->symbols, *target);
    code_ranges_sort(&table->symbols);
}

const char *symbol_table_name_at(const struct symbol_table *table, uint64_t address) {
    const struct code_range *symbol = code_ranges_find(&table->symbols, address);
    return symbol ? symbol->name : NULL;
}

static uint64_t hash_of_name(const struct code_range *symbol) {
    return hash_bytes(symbol->name, strlen(symbol->name));
}

bool symbol_table_has_namesake(struct symbol_table *table, const struct code_range *symbol) {
    if (!symbol->unit)
        return false;
    if (!table->name_counts.count)
        vector_for_each (other, &table->symbols) {
            uint32_t count = 0;
            id_map_get(&table->name_counts, hash_of_name(other), &count);
            id_map_set(&table->name_counts, hash_of_name(other), count + 1);
        }
    uint32_t count;
    return id_map_get(&table->name_counts, hash_of_name(symbol), &count) && count > 1;
}

const char *symbol_table_public_name(const struct symbol_table *table, const char *name) {
    struct id_search search = id_table_search(&table->alias_index, hash_string(name));
    for (uint32_t id; id_search_next(&search, &id);)
        if (string_equals(table->aliases.items[id].name, name))
            return table->aliases.items[id].best_name;
    return NULL;
}

static uint64_t reach_up_to(const code_ranges *ranges, uint64_t address) {
    size_t count = code_ranges_count_up_to(ranges, address);
    return count ? ranges->items[count - 1].reach : 0;
}

uint64_t symbol_table_unnamed_start(struct symbol_table *table, uint64_t address) {
    const struct code_range *entry = code_ranges_find(unwind_ranges_of(table), address);
    if (entry)
        return entry->start;
    uint64_t after_entry = reach_up_to(&table->unwind_ranges, address);
    uint64_t after_symbol = reach_up_to(&table->symbols, address);
    return MAX(after_entry, after_symbol) ?: address;
}

uint64_t symbol_table_unwind_end(struct symbol_table *table, uint64_t start) {
    const struct code_range *entry = code_ranges_find(unwind_ranges_of(table), start);
    return entry && entry->start == start ? entry->end : start;
}
