// Runs in the signal handler: no lock, no allocation, no exit.
#include "walk/native/expression.h"

enum {
    OP_ADDR = 0x03,
    OP_DEREF = 0x06,
    OP_CONST1U = 0x08,
    OP_CONST1S = 0x09,
    OP_CONST2U = 0x0a,
    OP_CONST2S = 0x0b,
    OP_CONST4U = 0x0c,
    OP_CONST4S = 0x0d,
    OP_CONST8U = 0x0e,
    OP_CONST8S = 0x0f,
    OP_CONSTU = 0x10,
    OP_CONSTS = 0x11,
    OP_DUP = 0x12,
    OP_DROP = 0x13,
    OP_OVER = 0x14,
    OP_PICK = 0x15,
    OP_SWAP = 0x16,
    OP_ROT = 0x17,
    OP_ABS = 0x19,
    OP_AND = 0x1a,
    OP_DIV = 0x1b,
    OP_MINUS = 0x1c,
    OP_MOD = 0x1d,
    OP_MUL = 0x1e,
    OP_NEG = 0x1f,
    OP_NOT = 0x20,
    OP_OR = 0x21,
    OP_PLUS = 0x22,
    OP_PLUS_UCONST = 0x23,
    OP_SHL = 0x24,
    OP_SHR = 0x25,
    OP_SHRA = 0x26,
    OP_XOR = 0x27,
    OP_BRA = 0x28,
    OP_EQ = 0x29,
    OP_GE = 0x2a,
    OP_GT = 0x2b,
    OP_LE = 0x2c,
    OP_LT = 0x2d,
    OP_NE = 0x2e,
    OP_SKIP = 0x2f,
    OP_LIT0 = 0x30,
    OP_LIT31 = 0x4f,
    OP_BREG0 = 0x70,
    OP_BREG31 = 0x8f,
    OP_BREGX = 0x92,
    OP_DEREF_SIZE = 0x94,
    OP_NOP = 0x96,
};

enum { MAX_DEPTH = 32, MAX_OPERATIONS = 1000 };

// Any failure is noted in `code.failed`.
struct machine {
    struct cursor code;
    struct memory *memory;
    const struct registers *registers;
    uint64_t stack[MAX_DEPTH];
    size_t depth;
    bool needs_register;
};

static uint64_t fail(struct machine *machine) {
    machine->code.failed = true;
    return 0;
}

static void push(struct machine *machine, uint64_t value) {
    if (machine->depth < MAX_DEPTH)
        machine->stack[machine->depth++] = value;
    else
        fail(machine);
}

static uint64_t pop(struct machine *machine) {
    return machine->depth ? machine->stack[--machine->depth] : fail(machine);
}

static uint64_t peek(struct machine *machine, size_t below_top) {
    return below_top < machine->depth ? machine->stack[machine->depth - 1 - below_top]
                                      : fail(machine);
}

static uint64_t register_plus_offset(struct machine *machine, uint64_t number) {
    machine->needs_register = !register_is_known(machine->registers, number);
    if (machine->needs_register)
        return fail(machine);
    return machine->registers->values[number] + cursor_sleb128(&machine->code);
}

static uint64_t load(struct machine *machine, size_t size) {
    uint64_t value = 0;
    if (size > sizeof value || !memory_read(machine->memory, pop(machine), &value, size))
        return fail(machine);
    return value;
}

static uint64_t binary_operation(struct machine *machine, uint8_t opcode) {
    uint64_t b = pop(machine), a = pop(machine);
    switch (opcode) {
    case OP_AND:
        return a & b;
    case OP_OR:
        return a | b;
    case OP_XOR:
        return a ^ b;
    case OP_PLUS:
        return a + b;
    case OP_MINUS:
        return a - b;
    case OP_MUL:
        return a * b;
    case OP_DIV:
        if (b == UINT64_MAX) // the one division that can overflow
            return -a;
        return b ? (uint64_t)((int64_t)a / (int64_t)b) : fail(machine);
    case OP_MOD:
        return b ? a % b : fail(machine);
    case OP_SHL:
        return b < 64 ? a << b : 0;
    case OP_SHR:
        return b < 64 ? a >> b : 0;
    case OP_SHRA:
        return (int64_t)a >> MIN(b, 63);
    case OP_EQ:
        return a == b;
    case OP_NE:
        return a != b;
    case OP_GE:
        return (int64_t)a >= (int64_t)b;
    case OP_GT:
        return (int64_t)a > (int64_t)b;
    case OP_LE:
        return (int64_t)a <= (int64_t)b;
    case OP_LT:
        return (int64_t)a < (int64_t)b;
    default:
        return fail(machine);
    }
}

// The result of an operation that pushes one value.
static uint64_t compute(struct machine *machine, uint8_t opcode) {
    struct cursor *code = &machine->code;
    switch (opcode) {
    case OP_LIT0 ... OP_LIT31:
        return opcode - OP_LIT0;
    case OP_BREG0 ... OP_BREG31:
        return register_plus_offset(machine, opcode - OP_BREG0);
    case OP_BREGX:
        return register_plus_offset(machine, cursor_varint(code));
    case OP_CONST1U:
        return cursor_u8(code);
    case OP_CONST1S:
        return (int8_t)cursor_u8(code);
    case OP_CONST2U:
        return cursor_u16(code);
    case OP_CONST2S:
        return (int16_t)cursor_u16(code);
    case OP_CONST4U:
        return cursor_u32(code);
    case OP_CONST4S:
        return (int32_t)cursor_u32(code);
    case OP_ADDR:
    case OP_CONST8U:
    case OP_CONST8S:
        return cursor_u64(code);
    case OP_CONSTU:
        return cursor_varint(code);
    case OP_CONSTS:
        return cursor_sleb128(code);
    case OP_DUP:
        return peek(machine, 0);
    case OP_OVER:
        return peek(machine, 1);
    case OP_PICK:
        return peek(machine, cursor_u8(code));
    case OP_DEREF:
        return load(machine, sizeof(uint64_t));
    case OP_DEREF_SIZE:
        return load(machine, cursor_u8(code));
    case OP_ABS:
        return (int64_t)peek(machine, 0) < 0 ? -pop(machine) : pop(machine);
    case OP_NEG:
        return -pop(machine);
    case OP_NOT:
        return ~pop(machine);
    case OP_PLUS_UCONST:
        return pop(machine) + cursor_varint(code);
    default:
        return binary_operation(machine, opcode);
    }
}

static void execute(struct machine *machine, uint8_t opcode) {
    if (opcode == OP_SKIP || opcode == OP_BRA) {
        int16_t distance = (int16_t)cursor_u16(&machine->code);
        if (opcode == OP_SKIP || pop(machine))
            cursor_seek(&machine->code, cursor_offset(&machine->code) + distance);
    } else if (opcode == OP_SWAP || opcode == OP_ROT) {
        uint64_t top = pop(machine), second = pop(machine);
        uint64_t third = opcode == OP_ROT ? pop(machine) : 0;
        push(machine, top);
        if (opcode == OP_ROT)
            push(machine, third);
        push(machine, second);
    } else if (opcode == OP_DROP) {
        pop(machine);
    } else if (opcode != OP_NOP) {
        push(machine, compute(machine, opcode));
    }
}

enum step_result expression_evaluate(struct cursor code, const uint64_t *first,
                                     struct memory *memory, const struct registers *registers,
                                     uint64_t *value) {
    struct machine machine = {.code = code, .memory = memory, .registers = registers};
    if (first)
        push(&machine, *first);
    for (int count = 0; cursor_left(&machine.code); count++) {
        if (count == MAX_OPERATIONS)
            return STEP_FAILED;
        execute(&machine, cursor_u8(&machine.code));
    }
    *value = pop(&machine);
    if (machine.needs_register)
        return STEP_NEEDS_REGISTER;
    return machine.code.failed ? STEP_FAILED : STEP_DONE;
}
