#include "arch/aarch64/code/arithmetic.h"

#include "arch/aarch64/code/fields.h"

// Operands: the vector registers in the fields Rd, Rn, Rm and Ra, and the general one in Rd.
enum { D = 1, N = 2, M = 4, A = 8, XD = 16 };

enum {
    INTEGER = IS_PACKED,
    FLOAT = IS_FLOAT_ARITHMETIC | IS_PACKED,
    SUM = FLOAT | IS_ACCUMULATION,
    QUOTIENT = FLOAT | IS_DIVISION,
    ROOT = FLOAT | IS_SQUARE_ROOT,
};

// A class of instructions. The first that matches holds. As on x86-64, comparing floating-point
// numbers, converting them and changing their sign are no arithmetic.
struct form {
    const char *pattern;
    uint16_t traits;
    uint8_t writes, reads;
    uint8_t special; // the addends of a sum, or the divisor
};

// clang-format off
static const struct form neon_forms[] = {
    // Floating point, on one element.
    {"00011111",                      SUM,      D, N | M | A, A},     // fmadd
    {"00011110 ..1..... 000110",      QUOTIENT, D, N | M, M},         // fdiv
    {"00011110 ..1..... .00010",      FLOAT,    D, N | M},            // fmul, fnmul
    {"00011110 ..1..... ....10",      SUM,      D, N | M, N | M},     // fadd, fsub, fmax, fmin
    {"00011110 ..100000 010000",      IS_MOVE,  D, N},                // fmov
    {"00011110 ..100001 110000",      ROOT,     D, N},                // fsqrt
    {"00011110 ..1001.. .10000",      FLOAT,    D, N},                // frint
    {"00011110 ..1..... .10000",      0,        D, N},                // fabs, fneg, fcvt
    {"00011110 ..1..... 001000.. ....1", 0,     0, N},                // fcmp with zero
    {"00011110 ..1..... 001000",      0,        0, N | M},            // fcmp
    {"00011110 ..1..... ....01",      0,        0, N | M},            // fccmp
    {"00011110 ..1..... ....11",      0,        D, N | M},            // fcsel
    {"00011110 ..1..... ...100",      0,        D},                   // fmov of a number
    {".0011110 ..1..110",             0,        XD, N},               // fmov to a general register
    {".0011110 ......1.",             0,        D},                   // scvtf, fmov from one
    {".0011110",                      0,        XD, N},               // fcvtzs
    // Three registers of one type.
    {"0.001110 .01..... 111011",      SUM,      D, D | N | M, D},     // fmlal
    {"0...1110 ..1..... 1110.1",      0,        D, N | M},            // fcmeq, facge
    {"0.0.1110 ..1..... 110011",      SUM,      D, D | N | M, D},     // fmla, fmls
    {"0.0.1110 ..1..... 11..01",      SUM,      D, N | M, N | M},     // fadd, fsub, fmax, fmin
    {"0.1.1110 ..1..... 111111",      QUOTIENT, D, N | M, M},         // fdiv
    {"0...1110 ..1..... 11...1",      FLOAT,    D, N | M},            // fmul, faddp, frecps
    {"0.001110 101..... 000111",      IS_MOVE,  D, N | M},            // mov, orr
    {"0.101110 001..... 000111",      0,        D, N | M},            // eor
    {"0.101110 ..1..... 000111",      0,        D, D | N | M},        // bsl, bit, bif
    {"0.001110 ..1..... 000111",      0,        D, N | M},            // and, bic, orn
    {"0...1110 ..1..... 100101",      INTEGER,  D, D | N | M},        // mla, mls
    {"0...1110 ..1..... .....1",      INTEGER,  D, N | M},            // add, mul, cmeq
    {"0.0.1110 .10..... 000011",      SUM,      D, D | N | M, D},     // and in half precision
    {"0.1.1110 .10..... 001111",      QUOTIENT, D, N | M, M},
    {"0...1110 .10..... 0010.1",      0,        D, N | M},
    {"0.0.1110 .10..... 00..01",      SUM,      D, N | M, N | M},
    {"0...1110 .10..... 00...1",      FLOAT,    D, N | M},
    {"0.101110 ..0..... 111.01",      FLOAT,    D, N | M},            // fcadd
    {"0.101110 ..0..... 11...1",      SUM,      D, D | N | M, D},     // fcmla, bfdot
    {"0...1110 ..0..... 1....1",      INTEGER,  D, D | N | M},        // sdot, smmla
    // Three registers of two widths.
    {"0...1110 ..1..... 10..00",      INTEGER,  D, D | N | M},        // smlal
    {"0...1110 ..1..... ....00",      INTEGER,  D, N | M},            // saddl, umull
    // Two registers.
    {"0.101110 1.100001 111110",      ROOT,     D, N},                // fsqrt
    {"0.101110 11111001 111110",      ROOT,     D, N},
    {"0...1110 ..100001 100.10",      FLOAT,    D, N},                // frint
    {"0...1110 1.100001 110110",      FLOAT,    D, N},                // frecpe, frsqrte
    {"0...1110 ..110000 11..10",      IS_FLOAT_ARITHMETIC, D, N},     // faddp, fmaxv: across elements
    {"0...1110 ..100000 10..10",      INTEGER,  D, N},                // abs, neg, cmeq with zero
    {"0...1110 ..1..... ....10",      0,        D, N},                // fabs, fcvtl, xtn, addv
    // Elements that are only moved.
    {"0.001110 000..... 000011",      0,        D},                   // dup of a general register
    {"0.001110 000..... 000111",      0,        D, D},                // ins of one
    {"0.001110 000..... 001.11",      0,        XD, N},               // umov, smov
    {"0.101110 000..... 0....1",      IS_MOVE,  D, D | N},            // ins
    {"0.0.1110 000..... 000001",      IS_MOVE,  D, N},                // dup
    {"0..01110 ..0..... 0....0",      0,        D, N | M},            // zip, uzp, ext, tbl
    // With a number, or with one element of a register.
    {"0..01111 00000... .....1",      0,        D},                   // movi, fmov
    {"0...1111 0....... 0....1",      INTEGER,  D, N},                // shl, ushr
    {"0...1111 0....... 1....1",      0,        D, N},                // sxtl, shrn
    {"0.0.1111 ........ 0.11.0",      INTEGER,  D, D | N | M},        // sqdmlal
    {"0...1111 ........ 0..1.0",      SUM,      D, D | N | M, D},     // fmla, fcmla
    {"0.001111 10...... 0.00.0",      SUM,      D, D | N, D},         // fmlal
    {"0.101111 10...... 1.00.0",      SUM,      D, D | N, D},
    {"0...1111 ........ 1001.0",      FLOAT,    D, N | M},            // fmul
    {"0...1111 ........ .....0",      INTEGER,  D, N | M},            // mul, mla
    {"",                              0,        D, N},
};

static const struct form sve_forms[] = {
    // Floating point.
    {"01100101 ..1..... 0",           SUM,      D, D | N | M, D},     // fmla
    {"01100101 ..1..... 1",           SUM,      D, D | N | M, M},     // fmad
    {"01100101 ..0..... 00000",       SUM,      D, N | M, N | M},     // fadd, fsub
    {"01100101 ..0..... 000",         FLOAT,    D, N | M},            // fmul, frecps
    {"01100101 ..0..... .1",          0,        0, N | M},            // fcmgt
    {"01100101 ..001101 100",         QUOTIENT, D, D | N, N},         // with a predicate: fdiv
    {"01100101 ..001100 100",         QUOTIENT, D, D | N, D},         // fdivr
    {"01100101 ..000010 100",         FLOAT,    D, D | N},            // fmul
    {"01100101 ..000... 100",         SUM,      D, D | N, D | N},     // fadd, fsub, fmax, fmin
    {"01100101 ..011010 100",         FLOAT,    D, D},                // fmul by a number
    {"01100101 ..011... 100",         SUM,      D, D, D},             // fadd of one
    {"01100101 ..0..... 100",         FLOAT,    D, D | N},            // fabd, fscale
    {"01100101 ..001101 101",         ROOT,     D, N},                // fsqrt
    {"01100101 ..000... 101",         FLOAT,    D, N},                // frint
    {"01100101 ..0..... 101",         0,        D, N},                // fcvt, scvtf
    {"01100101 ..011... 001",         SUM & ~IS_PACKED, D, D | N, D | N}, // fadda: one after another
    {"01100101 ..000... 001",         IS_FLOAT_ARITHMETIC, D, N},     // faddv
    {"01100101 ..001... 001",         FLOAT,    D, N},                // frecpe
    {"01100101",                      0,        0, N},                // fcmgt with zero
    {"01100100 ..0010.. 101",         0,        D, N},                // fcvtlt
    {"01100100 ..0..... 0",           SUM,      D, D | N | M, D},     // fcmla
    {"01100100 ..1..... 001000",      FLOAT,    D, N},                // fmul by an element
    {"01100100",                      SUM,      D, D | N, D},         // fmla by one, fcadd, bfdot
    // Integers.
    {"00000100 ..01010. 000",         INTEGER | IS_DIVISION, D, D | N, N}, // sdiv
    {"00000100 ..01011. 000",         INTEGER | IS_DIVISION, D, D | N, D}, // sdivr
    {"00000100 ..011... 000",         0,        D, D | N},            // and, orr
    {"00000100 ..0..... 000",         INTEGER,  D, D | N},            // add, mul
    {"00000100 ..01000. 001",         IS_MOVE,  D, N},                // movprfx
    {"00000100 00100000 101111",      IS_MOVE,  D, N},
    {"00000100 ..0..... .1",          INTEGER,  D, D | N | M},        // mla, mad
    {"00000100 ..00.... 100",         INTEGER,  D, D},                // lsl by a number
    {"00000100 ..01.... 100",         INTEGER,  D, D | N},
    {"00000100 ..01011. 101",         INTEGER,  D, N},                // abs, neg
    {"00000100 ..0",                  0,        D, N},                // sxtw, fabs, uaddv
    {"00000100 011..... 001100",      IS_MOVE,  D, N | M},            // mov, orr
    {"00000100 ..1..... 001",         0,        D, N | M},            // and, eor
    {"00000100 ..1..... 0100",        0,        D},                   // index
    {"00000100 ..1..... 0",           INTEGER,  D, N | M},            // add, mul
    {"00000100 ..1..... 100",         INTEGER,  D, N},                // lsl
    {"00000100 ..1..... 10",          0,        D, N},                // adr, fexpa
    {"00000100 ..1..... 1100",        INTEGER,  D, D},                // incw of a vector
    {"00000100 ..1..... 111",         0,        XD},                  // uqdecw
    {"00100100",                      INTEGER,  0, N},                // cmpeq
    {"00100101 ..0..... .0",          INTEGER,  0, N},                // with a number
    {"00100101 ..111... 11",          0,        D},                   // mov of a number
    {"00100101 ..1..... 11",          INTEGER,  D, D},                // add of one
    {"00100101 ..100... 10",          0,        XD},                  // cntp
    {"00100101 ..101... 10001",       0,        XD},                  // incp
    {"00100101",                      0},                             // whilelo, ptrue: predicates
    {"0100010",                       INTEGER,  D, N | M},            // sdot, and SVE2's
    // Elements that are only moved.
    {"00000101 110000",               0,        D},                   // mov of a mask
    {"00000101 ..01.... 00",          0,        D},                   // of a number, or else zero
    {"00000101 ..0",                  0,        D, D},                // and with a number
    {"00000101 ..100000 001110",      0,        D},                   // mov of a general register
    {"00000101 ..101000 101",         0,        D, D},
    {"00000101 ..1.000. 101",         0,        XD, N},               // lastb, clastb
    {"00000101 ..1..... 001000",      IS_MOVE,  D, N},                // dup
    {"00000101 ..1..... 010",         0},                             // punpklo: predicates
    {"00000101 ..1..... 011",         0,        D, N | M},            // zip, uzp
    {"00000101 ..1..... 11",          IS_MOVE,  D, N | M},            // sel
    {"",                              0,        D, N},                // rev, uunpklo
};
// clang-format on

static uint32_t vectors_of(uint32_t word, unsigned operands) {
    return (operands & D ? vectors(word, RD, 1) : 0) | (operands & N ? vectors(word, RN, 1) : 0) |
           (operands & M ? vectors(word, RM, 1) : 0) | (operands & A ? vectors(word, RA, 1) : 0);
}

// `vector_bits` is 0 for an instruction on one element.
static void decode_by_form(uint32_t word, const struct form *form, unsigned vector_bits,
                           struct instruction *instruction) {
    while (!matches(word, form->pattern))
        form++;
    instruction->traits = form->traits & ~(vector_bits ? 0 : IS_PACKED);
    instruction->vector_bits = form->traits & IS_PACKED ? vector_bits : 0;
    instruction->vector_writes = vectors_of(word, form->writes);
    instruction->vector_reads = vectors_of(word, form->reads);
    *(form->traits & IS_DIVISION ? &instruction->vector_divisor : &instruction->addend) =
        vectors_of(word, form->special);
    if (form->writes & XD)
        set_other_result(instruction, general(word, RD));
}

void decode_neon(uint32_t word, struct instruction *instruction) {
    decode_by_form(word, neon_forms, field(word, 28, 1) ? 0 : 64 << field(word, 30, 1),
                   instruction);
}

void decode_sve(uint32_t word, unsigned vector_bytes, struct instruction *instruction) {
    int64_t elements = (int64_t)(field(word, 16, 4) + 1) * (vector_bytes >> field(word, 22, 2));
    int64_t bytes = signed_field(word, 5, 6) * (vector_bytes >> 3 * field(word, 22, 1));
    uint8_t result = general(word, RD);
    if (matches(word, "00000100 ..10.... 11100011 111")) // cntd
        set_constant_result(instruction, result, elements);
    else if (matches(word, "00000100 10111111 01010")) // rdvl
        set_constant_result(instruction, result, bytes);
    else if (matches(word, "00000100 ..11.... 11100.11 111")) // incd, decd
        set_result(
            instruction, result, INTEGER_LINEAR,
            (struct linear_form){result, .constant = field(word, 10, 1) ? -elements : elements});
    else if (matches(word, "00000100 0.1..... 01010")) // addvl, addpl
        set_result(instruction, general_or_sp(word, RD), INTEGER_LINEAR,
                   (struct linear_form){general_or_sp(word, RM), .constant = bytes});
    else
        decode_by_form(word, sve_forms, 8 * vector_bytes, instruction);
}
