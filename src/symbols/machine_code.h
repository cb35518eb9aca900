// The little that symbolizing reads from instructions. Each answers 0 or false for an architecture
// that auger does not know.
#pragma once

#include "arch/instruction_set.h"
#include "symbols/elf_file.h"

// Not NULL wherever machine_code_at() gives any bytes.
const struct instruction_set *machine_code_set(const struct elf_file *binary);
// Decodes the stub around an address of that section.
bool machine_code_plt_stub(const struct elf_file *binary, const struct elf_section *section,
                           uint64_t address, struct plt_stub *stub);
// Where the function jumps, if it does nothing else.
uint64_t machine_code_sole_jump(const struct elf_file *binary, uint64_t start, uint64_t end);
// Whether the function begins by setting up a frame pointer, as all unoptimized code does.
bool machine_code_sets_frame_pointer(const struct elf_file *binary, uint64_t start);
// Whether a call instruction may end just before the address. True if that cannot be told.
bool machine_code_may_follow_call(const struct elf_file *binary, uint64_t address);
// Of the call that returns to the address.
struct branch_target machine_code_call_before(const struct elf_file *binary, uint64_t address);
// From the address to the end of its segment.
struct cursor machine_code_at(const struct elf_file *binary, uint64_t address);
