#include "symbols/plt.h"

struct plt_relocation {
    uint32_t section; // in relocation_sections
    uint32_t index;
};

void plt_init(struct plt *plt, struct symbol_table *symbols) {
    *plt = (struct plt){.symbols = symbols};
    for (struct elf_section section = {0}; elf_file_next_section(symbols->binary, &section);) {
        if (string_starts_with(section.name, ".plt") || string_equals(section.name, ".iplt"))
            vector_push(&plt->sections, section);
        else if (section.header.sh_type == SHT_RELA && (section.header.sh_flags & SHF_ALLOC))
            vector_push(&plt->relocation_sections, section);
    }
}

void plt_deinit(struct plt *plt) {
    vector_deinit(&plt->sections);
    vector_deinit(&plt->relocation_sections);
    vector_deinit(&plt->relocations);
    id_map_deinit(&plt->relocation_of_slot);
}

// Of a big library's relocations, only the few in its GOT can belong to a stub.
static void index_relocations(struct plt *plt) {
    uint64_t got_start = UINT64_MAX, got_end = 0;
    for (struct elf_section got = {0}; elf_file_next_section(plt->symbols->binary, &got);)
        if (string_starts_with(got.name, ".got")) {
            got_start = MIN(got_start, got.header.sh_addr);
            got_end = MAX(got_end, got.header.sh_addr + got.header.sh_size);
        }
    for (uint32_t section = 0; section < plt->relocation_sections.count; section++) {
        Elf_Data *data = elf_getdata(plt->relocation_sections.items[section].handle, NULL);
        GElf_Rela relocation;
        for (int i = 0; data && gelf_getrela(data, i, &relocation); i++) {
            if (relocation.r_offset < got_start || relocation.r_offset >= got_end)
                continue;
            id_map_set(&plt->relocation_of_slot, relocation.r_offset, plt->relocations.count);
            vector_push(&plt->relocations, (struct plt_relocation){section, i});
        }
    }
}

struct plt_target {
    const char *import;
    uint64_t resolver; // of the module's own ifunc, which bears its name
};

static struct plt_target relocation_target(const struct plt *plt, const struct elf_section *section,
                                           uint32_t index) {
    Elf *elf = plt->symbols->binary->elf;
    GElf_Rela relocation;
    if (index > INT32_MAX || !gelf_getrela(elf_getdata(section->handle, NULL), index, &relocation))
        return (struct plt_target){0};
    uint32_t symbol_index = GELF_R_SYM(relocation.r_info);
    if (symbol_index == 0)
        return (struct plt_target){.resolver = relocation.r_addend};
    Elf_Scn *symbols = elf_getscn(elf, section->header.sh_link);
    GElf_Shdr header;
    GElf_Sym symbol;
    if (symbol_index > INT32_MAX || !gelf_getshdr(symbols, &header) ||
        !gelf_getsym(elf_getdata(symbols, NULL), symbol_index, &symbol))
        return (struct plt_target){0};
    return (struct plt_target){elf_strptr(elf, header.sh_link, symbol.st_name)};
}

static struct plt_target stub_target(struct plt *plt, struct plt_stub stub) {
    if (!stub.slot) {
        vector_for_each (section, &plt->relocation_sections)
            if (string_equals(section->name, ".rela.plt"))
                return relocation_target(plt, section, stub.relocation_index);
        return (struct plt_target){0};
    }
    if (!plt->relocations.count)
        index_relocations(plt);
    uint32_t id;
    if (!id_map_get(&plt->relocation_of_slot, stub.slot, &id))
        return (struct plt_target){0};
    struct plt_relocation found = plt->relocations.items[id];
    return relocation_target(plt, &plt->relocation_sections.items[found.section], found.index);
}

static struct plt_target target_at(struct plt *plt, uint64_t address) {
    struct plt_stub stub;
    vector_for_each (section, &plt->sections)
        if (address - section->header.sh_addr < section->header.sh_size &&
            machine_code_plt_stub(plt->symbols->binary, section, address, &stub))
            return stub_target(plt, stub);
    return (struct plt_target){0};
}

static const char *name_of(const struct plt *plt, struct plt_target target) {
    return target.resolver ? symbol_table_name_at(plt->symbols, target.resolver) : target.import;
}

const char *plt_target_at(struct plt *plt, uint64_t address) {
    return name_of(plt, target_at(plt, address));
}

const char *plt_slot_target(struct plt *plt, uint64_t slot) {
    return name_of(plt, stub_target(plt, (struct plt_stub){.slot = slot}));
}

const char *plt_import_of(struct plt *plt, struct branch_target target) {
    return target.slot ? stub_target(plt, (struct plt_stub){.slot = target.slot}).import
                       : target_at(plt, target.address).import;
}
