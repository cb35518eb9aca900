#include "symbols/machine_code.h"

const struct instruction_set *machine_code_set(const struct elf_file *binary) {
    return instruction_set_of(elf_file_machine(binary));
}

struct cursor machine_code_at(const struct elf_file *binary, uint64_t address) {
    return machine_code_set(binary) ? elf_file_bytes_at(binary, address) : cursor_over(NULL, 0);
}

bool machine_code_plt_stub(const struct elf_file *binary, const struct elf_section *section,
                           uint64_t address, struct plt_stub *stub) {
    const struct instruction_set *set = machine_code_set(binary);
    if (!set)
        return false;
    uint64_t first = section->header.sh_addr;
    uint64_t start = first + set->plt_stub_offset(elf_file_bytes_at(binary, first),
                                                  section->header.sh_entsize, address - first);
    return set->plt_stub_decode(elf_file_bytes_at(binary, start), start, stub);
}

uint64_t machine_code_sole_jump(const struct elf_file *binary, uint64_t start, uint64_t end) {
    const struct instruction_set *set = machine_code_set(binary);
    return set ? set->sole_jump_target(elf_file_bytes_at(binary, start), start, end) : 0;
}

bool machine_code_sets_frame_pointer(const struct elf_file *binary, uint64_t start) {
    const struct instruction_set *set = machine_code_set(binary);
    return set && set->prologue_sets_frame_pointer(elf_file_bytes_at(binary, start));
}

bool machine_code_may_follow_call(const struct elf_file *binary, uint64_t address) {
    const struct instruction_set *set = machine_code_set(binary);
    for (size_t size = 1; set && size <= set->longest_call_bytes; size++)
        if (set->is_call_of_size(elf_file_bytes_at(binary, address - size), size))
            return true;
    return !set;
}

struct branch_target machine_code_call_before(const struct elf_file *binary, uint64_t address) {
    const struct instruction_set *set = machine_code_set(binary);
    struct branch_target target = {0};
    size_t size = set ? set->longest_call_bytes : 0;
    for (struct cursor code = machine_code_at(binary, address - size);
         size && cursor_left(&code) >= size && !target.end; size--) {
        target = set->call_target(cursor_over(code.at, size), address - size, size);
        cursor_u8(&code);
    }
    return target;
}
