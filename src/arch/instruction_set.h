// Machine code that is read outside the program. Every build has every architecture's set, since a
// result may be opened on another than it was recorded on. `code` begins at `address`.
#pragma once

#include "arch/decoding.h"
#include "base/safe/cursor.h"

struct plt_stub {
    uint64_t slot;             // the address of the GOT entry that it jumps through, or 0
    uint32_t relocation_index; // in .rela.plt, where there is no slot
};

// Where a call or jump leads, if the instruction itself says. All zero if not.
struct branch_target {
    uint64_t address;
    uint64_t slot; // instead: the GOT entry that holds it
    uint64_t end;  // of the instruction
};

// In any of the sets.
enum { LONGEST_INSTRUCTION_BYTES = 15 };

struct instruction_set {
    uint16_t elf_machine;
    uint32_t relocation_of_64_bits, relocation_of_32_bits; // ELF's absolute ones
    uint8_t longest_call_bytes;

    // How far into a section of stubs the one around `offset` begins.
    uint64_t (*plt_stub_offset)(struct cursor section, uint64_t stated_entry_bytes,
                                uint64_t offset);
    bool (*plt_stub_decode)(struct cursor code, uint64_t address, struct plt_stub *stub);
    // Where the function that ends at `end` jumps, if it does nothing else; else 0.
    uint64_t (*sole_jump_target)(struct cursor code, uint64_t address, uint64_t end);
    bool (*prologue_sets_frame_pointer)(struct cursor code);
    // Whether a call ends after the first `size` bytes.
    bool (*is_call_of_size)(struct cursor code, size_t size);
    // Of a call that is just the first `size` bytes.
    struct branch_target (*call_target)(struct cursor code, uint64_t address, size_t size);
    // Of a jump, conditional or not.
    struct branch_target (*jump_target)(struct cursor code, uint64_t address);

    // False if the bytes are no instruction. SVE's vectors are as wide as the processor's that ran
    // it, `cpu_vector_bits`, which may be 0 if that is unknown.
    bool (*decode)(const uint8_t *code, size_t size, uint64_t address, unsigned cpu_vector_bits,
                   struct instruction *instruction);
    // In the notation of the processor's manual. False if the disassembler does not know it.
    bool (*format)(const uint8_t *code, size_t size, uint64_t address, char *text,
                   size_t text_size);
    // How GNU binutils knows the set, if objdump's notation is the same; else NULL.
    const char *binutils_name;
};

extern const struct instruction_set x86_64_instruction_set, aarch64_instruction_set;

// NULL for any other architecture.
static inline const struct instruction_set *instruction_set_of(unsigned elf_machine) {
    return elf_machine == x86_64_instruction_set.elf_machine    ? &x86_64_instruction_set
           : elf_machine == aarch64_instruction_set.elf_machine ? &aarch64_instruction_set
                                                                : NULL;
}
