// Whole instructions, decoded outside the program: what loops are found and judged by.
#pragma once

#include "base/safe/common.h"

#include <string.h>

enum flow { FLOW_ONWARD, FLOW_CALL, FLOW_BRANCH, FLOW_JUMP, FLOW_END };

enum instruction_trait {
    IS_FLOAT_ARITHMETIC = 1 << 0,
    IS_PACKED = 1 << 1, // arithmetic on several elements, of any type
    IS_DIVISION = 1 << 2,
    IS_SQUARE_ROOT = 1 << 3,
    IS_GATHER = 1 << 4, // or a scatter
    IS_ATOMIC = 1 << 5,
    IS_ACCUMULATION = 1 << 6, // may be a step of a sum, a minimum or a maximum
    IS_MOVE = 1 << 7,
    IS_OLD_ENCODING = 1 << 8, // on vector registers, as compiled for a processor without wider ones
    IS_STORE = 1 << 9,
    IS_PADDING = 1 << 10,
    IS_CONSTANT = 1 << 11, // its result is value.constant itself
};

// General registers are numbered from 1 here.
enum { NO_REGISTER = 0, GENERAL_REGISTER_COUNT = 33 };

// first + second * scale + constant
struct linear_form {
    uint8_t first, second;
    int64_t scale, constant;
};

// How an instruction makes the general register `result`.
enum integer_operation {
    INTEGER_OTHER,
    INTEGER_LINEAR,  // it is `value`
    INTEGER_PRODUCT, // value.first times value.second or what it loads, plus general_addend
    INTEGER_LOAD,    // value.first, if any, plus what it loads
};

struct instruction {
    uint64_t address;
    uint64_t target; // of a call, branch or jump; 0 if it is computed
    uint8_t size_bytes;
    uint8_t flow;
    uint16_t traits;
    uint16_t vector_bits; // that it works on or moves; 0 for one element

    uint16_t access_bytes; // 0 unless it reads or writes memory, at `access`
    struct linear_form access;
    struct linear_form base_step; // what access.first then becomes, if `first` is set
    uint8_t operation, result, general_addend;
    struct linear_form value;

    // A bit for each register.
    uint64_t general_writes;
    uint32_t vector_reads, vector_writes;
    uint32_t addend; // of an accumulation: the vector registers that it only adds
    // Of a division: a general or a vector register, or neither if it is in memory.
    uint8_t general_divisor;
    uint32_t vector_divisor;
};
