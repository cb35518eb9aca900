#include "arch/aarch64/code/decoding.h"

#include "arch/aarch64/code/accesses.h"
#include "arch/aarch64/code/arithmetic.h"
#include "arch/aarch64/code/fields.h"

enum { NEON_BITS = 128, LARGEST_SHIFT = 30 };

static void set_linear(struct instruction *instruction, uint8_t result, struct linear_form value) {
    // A counter is looked for in the first place, and a compiler puts it in either.
    if (value.second == result && value.scale == 1)
        value = (struct linear_form){value.second, value.first, 1, value.constant};
    set_result(instruction, result, INTEGER_LINEAR, value);
}

// Of add and sub, which cannot write sp when they set the flags.
static uint8_t result_of_sum(uint32_t word) {
    return field(word, 29, 1) ? general(word, RD) : general_or_sp(word, RD);
}

static int64_t sign_of_sum(uint32_t word) {
    return field(word, 30, 1) ? -1 : 1;
}

static void decode_move_wide(uint32_t word, struct instruction *instruction) {
    uint64_t number = (uint64_t)field(word, 5, 16) << 16 * field(word, 21, 2);
    if (matches(word, ".11")) // movk
        set_linear(instruction, general(word, RD), (struct linear_form){general(word, RD)});
    else
        set_constant_result(instruction, general(word, RD),
                            (int64_t)(field(word, 30, 1) ? number : ~number));
}

// sbfm and ubfm, which are also the shifts and the extensions.
static void decode_bit_field(uint32_t word, struct instruction *instruction) {
    unsigned immr = field(word, 16, 6), imms = field(word, 10, 6),
             shift = (32u << field(word, 31, 1)) - immr;
    if (!immr)
        set_linear(instruction, general(word, RD), (struct linear_form){general(word, RN)});
    else if (imms < immr && shift <= LARGEST_SHIFT)
        set_linear(instruction, general(word, RD),
                   (struct linear_form){.second = general(word, RN), .scale = INT64_C(1) << shift});
    else
        set_other_result(instruction, general(word, RD));
}

static void decode_with_immediate(uint32_t word, struct instruction *instruction) {
    if (matches(word, "...10000") || matches(word, ".0110010 0....... ......11 111")) // adr, mov
        set_linear(instruction, general(word, RD), (struct linear_form){0});
    else if (matches(word, "...10001 0")) // add, sub
        set_linear(
            instruction, result_of_sum(word),
            (struct linear_form){general_or_sp(word, RN),
                                 .constant = sign_of_sum(word) *
                                             (field(word, 10, 12) << 12 * field(word, 22, 1))});
    else if (matches(word, "...10010 1"))
        decode_move_wide(word, instruction);
    else if (matches(word, "..010011 0"))
        decode_bit_field(word, instruction);
    else if (matches(word, ".0010010 0")) // and, which may align sp
        set_other_result(instruction, general_or_sp(word, RD));
    else
        set_other_result(instruction, general(word, RD));
}

static void decode_with_registers(uint32_t word, struct instruction *instruction) {
    uint8_t result = general(word, RD), first = general(word, RN), second = general(word, RM);
    if (matches(word, ".0101010 000..... 00000011 111")) { // mov
        set_linear(instruction, result, (struct linear_form){second});
    } else if (matches(word, "...01011 000..... 0")) { // add and sub, with a shift to the left
        set_linear(instruction, result,
                   (struct linear_form){first, second,
                                        sign_of_sum(word) * (INT64_C(1) << field(word, 10, 5))});
    } else if (matches(word, "...01011 001")) { // with an extension
        set_linear(instruction, result_of_sum(word),
                   (struct linear_form){general_or_sp(word, RN), second,
                                        sign_of_sum(word) * (1 << field(word, 10, 3))});
    } else if (matches(word, ".0011011 .0...... 0")) { // madd, smaddl, umaddl
        set_result(instruction, result, INTEGER_PRODUCT, (struct linear_form){first, second});
        instruction->general_addend = general(word, RA);
    } else if (matches(word, ".0011010 110..... 00001")) { // udiv, sdiv
        set_other_result(instruction, result);
        instruction->traits = IS_DIVISION;
        instruction->general_divisor = second;
    } else if (!matches(word, "...11010 010")) { // ccmp has flags in that field
        set_other_result(instruction, result);
    }
}

static void decode_control(uint32_t word, struct instruction *instruction) {
    const uint32_t nop = 0xd503201f;
    instruction->target = branch_target_of(word, instruction->address);
    if (is_direct_call(word) || is_indirect_call(word)) {
        instruction->flow = FLOW_CALL;
        instruction->target = is_direct_call(word) ? far_target(word, instruction->address) : 0;
        instruction->general_writes = (uint64_t)(0x7ffff | 1 << 30) << 1;  // x0 to x18, and x30
        instruction->vector_writes = ~UINT32_C(0xff00);                    // all but v8 to v15
    } else if (matches(word, "000101") || matches(word, "1101011. 000")) { // b, br
        instruction->flow = FLOW_JUMP;
    } else if (matches(word, "01010100") || matches(word, ".01101")) { // b.cond, cbz, tbz
        instruction->flow = FLOW_BRANCH;
    } else if (matches(word, "1101011") || matches(word, "11010100 001")) { // ret, brk
        instruction->flow = FLOW_END;
    } else if (word == SVC_0) {
        set_other_result(instruction, general(0, RD));
    } else if (matches(word, "11010101 001")) { // mrs
        set_other_result(instruction, general(word, RT));
    } else if (word == nop) {
        instruction->traits = IS_PADDING;
    }
}

bool aarch64_decode(const uint8_t *code, size_t size, uint64_t address, unsigned cpu_vector_bits,
                    struct instruction *instruction) {
    enum { WIDEST_BITS = 2048 };
    unsigned sve_bytes = MIN(MAX(cpu_vector_bits, NEON_BITS), WIDEST_BITS) / 8;
    uint32_t word;
    if (size < sizeof word)
        return false;
    memcpy(&word, code, sizeof word);
    *instruction = (struct instruction){.address = address, .size_bytes = sizeof word};
    if (matches(word, "...100"))
        decode_with_immediate(word, instruction);
    else if (matches(word, "...101"))
        decode_control(word, instruction);
    else if (matches(word, "....101"))
        decode_with_registers(word, instruction);
    else if (matches(word, "....1.0"))
        decode_access(word, instruction);
    else if (matches(word, "....111"))
        decode_neon(word, instruction);
    else if (matches(word, "0..0010"))
        decode_sve(word, sve_bytes, instruction);
    else if (matches(word, "1..0010"))
        decode_sve_access(word, sve_bytes, instruction);
    else if (matches(word, "00000000 00000000")) // udf
        instruction->flow = FLOW_END;
    return true;
}
