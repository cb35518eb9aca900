// What the parts of the decoder share. Fields have the names of Arm's manual.
#pragma once

#include "arch/aarch64/encoding.h"
#include "arch/decoding.h"

// The first bit of each register's field.
enum { RD = 0, RT = 0, RN = 5, RA = 10, RT2 = 10, RM = 16, RS = 16 };

static inline unsigned field(uint32_t word, unsigned first_bit, unsigned bits) {
    return word >> first_bit & ((1u << bits) - 1);
}

// `pattern` gives the bits from the highest down, with a dot for either, and may end early.
static inline bool matches(uint32_t word, const char *pattern) {
    for (; *pattern; pattern++) {
        if (*pattern != ' ' && *pattern != '.' && (unsigned)(*pattern - '0') != word >> 31)
            return false;
        word <<= *pattern != ' ';
    }
    return true;
}

// Register 31 is sp in some places, and zero in the others.
static inline uint8_t general_or_sp(uint32_t word, unsigned first_bit) {
    return field(word, first_bit, 5) + 1;
}

static inline uint8_t general(uint32_t word, unsigned first_bit) {
    return field(word, first_bit, 5) == 31 ? NO_REGISTER : general_or_sp(word, first_bit);
}

// A bit for each of `count` registers in a row, where v0 follows v31.
static inline uint32_t vectors(uint32_t word, unsigned first_bit, unsigned count) {
    uint64_t bits = ((UINT64_C(1) << count) - 1) << field(word, first_bit, 5);
    return (uint32_t)(bits | bits >> 32);
}

static inline void write_general(struct instruction *instruction, uint8_t number) {
    instruction->general_writes |= number ? UINT64_C(1) << number : 0;
}

static inline void set_result(struct instruction *instruction, uint8_t result,
                              enum integer_operation operation, struct linear_form value) {
    write_general(instruction, result);
    instruction->result = result;
    instruction->operation = operation;
    instruction->value = value;
}

static inline void set_other_result(struct instruction *instruction, uint8_t result) {
    set_result(instruction, result, INTEGER_OTHER, (struct linear_form){0});
}

static inline void set_constant_result(struct instruction *instruction, uint8_t result,
                                       int64_t constant) {
    set_result(instruction, result, INTEGER_LINEAR, (struct linear_form){.constant = constant});
    instruction->traits |= IS_CONSTANT;
}
