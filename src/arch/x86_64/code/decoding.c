#include "arch/x86_64/code/decoding.h"

#include <Zydis/Zydis.h>
#include <string.h>

struct decoded {
    ZydisDecodedInstruction instruction;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

static bool decode(const uint8_t *code, size_t size, struct decoded *decoded) {
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    return ZYAN_SUCCESS(
        ZydisDecoderDecodeFull(&decoder, code, size, &decoded->instruction, decoded->operands));
}

static ZydisRegister whole(ZydisRegister part) {
    return ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, part);
}

static uint8_t general_number(ZydisRegister part) {
    return ZydisRegisterGetClass(whole(part)) == ZYDIS_REGCLASS_GPR64
               ? ZydisRegisterGetId(whole(part)) + 1
               : NO_REGISTER;
}

static uint8_t general_of(const ZydisDecodedOperand *operand) {
    return operand->type == ZYDIS_OPERAND_TYPE_REGISTER ? general_number(operand->reg.value)
                                                        : NO_REGISTER;
}

static uint32_t vector_of(const ZydisDecodedOperand *operand) {
    if (operand->type != ZYDIS_OPERAND_TYPE_REGISTER ||
        ZydisRegisterGetClass(whole(operand->reg.value)) != ZYDIS_REGCLASS_ZMM)
        return 0;
    return 1u << ZydisRegisterGetId(operand->reg.value);
}

static struct linear_form address_of(const ZydisDecodedOperand *operand) {
    return (struct linear_form){general_number(operand->mem.base),
                                general_number(operand->mem.index), operand->mem.scale,
                                operand->mem.disp.value};
}

#define STARTS_WITH(name, ...) starts_with_any(name, (const char *const[]){__VA_ARGS__, NULL})
static bool starts_with_any(const char *name, const char *const *prefixes) {
    for (; *prefixes; prefixes++)
        if (*name == **prefixes && strncmp(name, *prefixes, strlen(*prefixes)) == 0)
            return true;
    return false;
}

// `name` lacks AVX's "v". Its last two letters say packed or scalar, and the precision.
static uint16_t traits_of_name(const char *name, bool is_x87) {
    size_t length = strlen(name);
    const char *suffix = name + length - MIN(length, 2);
    if (is_x87)
        return (STARTS_WITH(name, "fadd", "fsub", "fmul", "fdiv", "fsqrt") ? IS_FLOAT_ARITHMETIC
                                                                           : 0);
    if (strstr(name, "gather") || strstr(name, "scatter"))
        return IS_GATHER;
    if (STARTS_WITH(name, "mov"))
        return IS_MOVE;
    if (!strcmp(name, "div") || !strcmp(name, "idiv"))
        return IS_DIVISION;
    if (STARTS_WITH(name, "padd", "psub", "pmul", "pmadd", "pmin", "pmax", "pcmp", "psll", "psrl",
                    "psra", "pabs", "pavg", "psad", "pdp"))
        return IS_PACKED;
    if (!STARTS_WITH(suffix, "ps", "pd", "ph", "ss", "sd", "sh") ||
        !STARTS_WITH(name, "add", "sub", "mul", "div", "sqrt", "fm", "fnm", "min", "max", "rcp",
                     "rsqrt", "round", "rndscale", "dp"))
        return 0;
    return IS_FLOAT_ARITHMETIC | (*suffix == 'p' ? IS_PACKED : 0) |
           (STARTS_WITH(name, "div") ? IS_DIVISION : 0) |
           (STARTS_WITH(name, "sqrt") ? IS_SQUARE_ROOT : 0) |
           (STARTS_WITH(name, "add", "sub", "min", "max", "fm", "fnm") ? IS_ACCUMULATION : 0);
}

static enum flow flow_of(const ZydisDecodedInstruction *decoded) {
    switch (decoded->meta.category) {
    case ZYDIS_CATEGORY_CALL:
        return FLOW_CALL;
    case ZYDIS_CATEGORY_COND_BR:
        return FLOW_BRANCH;
    case ZYDIS_CATEGORY_UNCOND_BR:
        return FLOW_JUMP;
    case ZYDIS_CATEGORY_RET:
        return FLOW_END;
    default:
        return decoded->mnemonic == ZYDIS_MNEMONIC_UD2 || decoded->mnemonic == ZYDIS_MNEMONIC_INT3
                   ? FLOW_END
                   : FLOW_ONWARD;
    }
}

static void read_operands(const struct decoded *decoded, struct instruction *instruction) {
    unsigned widest_bits = 0;
    for (const ZydisDecodedOperand *operand = decoded->operands;
         operand < decoded->operands + decoded->instruction.operand_count; operand++) {
        bool writes = operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;
        if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY &&
            operand->mem.type == ZYDIS_MEMOP_TYPE_MEM &&
            operand->visibility == ZYDIS_OPERAND_VISIBILITY_EXPLICIT) {
            instruction->access = address_of(operand);
            instruction->access_bytes = MIN(operand->size / 8, UINT8_MAX);
            instruction->traits |= writes ? IS_STORE : 0;
        }
        if (writes && general_of(operand))
            instruction->general_writes |= UINT64_C(1) << general_of(operand);
        instruction->vector_writes |= writes ? vector_of(operand) : 0;
        instruction->vector_reads |=
            operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ ? vector_of(operand) : 0;
        if (vector_of(operand))
            widest_bits = MAX(
                widest_bits, ZydisRegisterGetWidth(ZYDIS_MACHINE_MODE_LONG_64, operand->reg.value));
    }
    if (instruction->traits & IS_PACKED)
        instruction->vector_bits = widest_bits;
    else if (widest_bits && instruction->access_bytes >= 16)
        instruction->vector_bits = 8 * instruction->access_bytes;
    if (widest_bits && decoded->instruction.encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY)
        instruction->traits |= IS_OLD_ENCODING;
}

static void read_vector_roles(const struct decoded *decoded, const char *name,
                              struct instruction *instruction) {
    const ZydisDecodedOperand *first = decoded->operands,
                              *last =
                                  first + MAX(decoded->instruction.operand_count_visible, 1) - 1;
    // Zeroing a register reads nothing, and a conversion only passes its upper part on.
    if (strstr(name, "xor") && last > first && vector_of(last) == vector_of(last - 1))
        instruction->vector_reads = 0;
    if (STARTS_WITH(name, "cvt", "sqrt"))
        instruction->vector_reads = vector_of(last);
    if (instruction->traits & IS_DIVISION) {
        instruction->general_divisor = general_of(last);
        instruction->vector_divisor = vector_of(last);
    }
    if (instruction->traits & IS_ACCUMULATION)
        instruction->addend = strstr(name, "231")   ? vector_of(first)
                              : strstr(name, "213") ? vector_of(last)
                              : strstr(name, "132") ? vector_of(last - 1)
                                                    : instruction->vector_reads;
}

static void read_integer_operation(const struct decoded *decoded, struct instruction *instruction) {
    const ZydisDecodedOperand *source = &decoded->operands[1], *third = &decoded->operands[2];
    ZydisMnemonic mnemonic = decoded->instruction.mnemonic;
    size_t count = decoded->instruction.operand_count_visible;
    uint8_t result = instruction->result = general_of(decoded->operands),
            other = count > 1 ? general_of(source) : NO_REGISTER;
    bool is_number = count > 1 && source->type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
    int64_t number = is_number ? source->imm.value.s : 0,
            sign = mnemonic == ZYDIS_MNEMONIC_SUB || mnemonic == ZYDIS_MNEMONIC_DEC ? -1 : 1;
    instruction->operation = instruction->access_bytes ? INTEGER_LOAD : INTEGER_LINEAR;
    switch (result ? mnemonic : ZYDIS_MNEMONIC_INVALID) {
    case ZYDIS_MNEMONIC_MOV:
    case ZYDIS_MNEMONIC_MOVSXD:
    case ZYDIS_MNEMONIC_MOVSX:
    case ZYDIS_MNEMONIC_MOVZX:
        instruction->value = (struct linear_form){other};
        return;
    case ZYDIS_MNEMONIC_CDQE:
        instruction->value = (struct linear_form){result};
        return;
    case ZYDIS_MNEMONIC_LEA:
        instruction->value = address_of(source);
        return;
    case ZYDIS_MNEMONIC_ADD:
    case ZYDIS_MNEMONIC_SUB:
    case ZYDIS_MNEMONIC_INC:
    case ZYDIS_MNEMONIC_DEC:
        instruction->value =
            (struct linear_form){result, other, sign, sign * (count > 1 ? number : 1)};
        return;
    case ZYDIS_MNEMONIC_SHL:
        instruction->value =
            (struct linear_form){.second = result, .scale = INT64_C(1) << (number & 31)};
        instruction->operation = is_number ? INTEGER_LINEAR : INTEGER_OTHER;
        return;
    case ZYDIS_MNEMONIC_IMUL:
        instruction->value =
            count == 3 ? (struct linear_form){.second = other, .scale = third->imm.value.s}
                       : (struct linear_form){result, other};
        instruction->operation = count == 2   ? INTEGER_PRODUCT
                                 : count == 3 ? instruction->operation
                                              : INTEGER_OTHER;
        return;
    case ZYDIS_MNEMONIC_XOR:
        instruction->operation = other == result ? INTEGER_LINEAR : INTEGER_OTHER;
        return;
    default:
        instruction->operation = INTEGER_OTHER;
    }
}

bool x86_64_decode(const uint8_t *code, size_t size, uint64_t address,
                   UNUSED unsigned cpu_vector_bits, struct instruction *instruction) {
    struct decoded decoded;
    if (!decode(code, size, &decoded))
        return false;
    const ZydisDecodedInstruction *its = &decoded.instruction;
    const char *name = ZydisMnemonicGetString(its->mnemonic);
    name += *name == 'v';
    *instruction = (struct instruction){
        .address = address,
        .size_bytes = its->length,
        .flow = flow_of(its),
        .traits = traits_of_name(name, its->meta.category == ZYDIS_CATEGORY_X87_ALU)};
    if (its->mnemonic == ZYDIS_MNEMONIC_NOP || its->meta.category == ZYDIS_CATEGORY_PREFETCH) {
        instruction->traits = its->mnemonic == ZYDIS_MNEMONIC_NOP ? IS_PADDING : 0;
        return true;
    }
    read_operands(&decoded, instruction);
    read_vector_roles(&decoded, name, instruction);
    read_integer_operation(&decoded, instruction);
    if ((its->attributes & ZYDIS_ATTRIB_HAS_LOCK) ||
        (its->mnemonic == ZYDIS_MNEMONIC_XCHG && instruction->access_bytes))
        instruction->traits |= IS_ATOMIC;
    if (instruction->flow != FLOW_ONWARD && instruction->flow != FLOW_END &&
        decoded.operands[0].type == ZYDIS_OPERAND_TYPE_IMMEDIATE)
        instruction->target = address + its->length + decoded.operands[0].imm.value.u;
    if (instruction->flow == FLOW_CALL) {
        instruction->general_writes = (uint64_t)(0xffff & ~(1 << 3 | 1 << 4 | 1 << 5 | 0xf << 12))
                                      << 1; // all but rbx, rsp, rbp and r12 to r15
        instruction->vector_writes = UINT32_MAX;
    }
    return true;
}

bool x86_64_format(const uint8_t *code, size_t size, uint64_t address, char *text,
                   size_t text_size) {
    struct decoded decoded;
    ZydisFormatter formatter;
    ZydisFormatterInit(&formatter, ZYDIS_FORMATTER_STYLE_INTEL);
    ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, ZYAN_FALSE);
    ZydisFormatterSetProperty(&formatter, ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE,
                              ZYDIS_PADDING_DISABLED);
    return decode(code, size, &decoded) &&
           ZYAN_SUCCESS(ZydisFormatterFormatInstruction(
               &formatter, &decoded.instruction, decoded.operands,
               decoded.instruction.operand_count_visible, text, text_size, address, NULL));
}
