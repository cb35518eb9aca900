#include "arch/aarch64/code/accesses.h"

#include "arch/aarch64/code/fields.h"

enum { NEON_BYTES = 16 };

static void set_access(uint32_t word, unsigned bytes, int64_t offset,
                       struct instruction *instruction) {
    instruction->access = (struct linear_form){general_or_sp(word, RN), .constant = offset};
    instruction->access_bytes = bytes;
}

static void set_index(uint32_t word, unsigned shift, struct instruction *instruction) {
    instruction->access.second = general(word, RM);
    instruction->access.scale = INT64_C(1) << shift;
}

static void step_base(struct linear_form step, struct instruction *instruction) {
    instruction->base_step = step;
    instruction->base_step.first = instruction->access.first;
    write_general(instruction, instruction->access.first);
}

static void transfer_vectors(uint32_t registers, bool is_load, struct instruction *instruction) {
    *(is_load ? &instruction->vector_writes : &instruction->vector_reads) |= registers;
    instruction->traits |= is_load ? IS_MOVE : IS_MOVE | IS_STORE;
}

// Of the register in that field, which is a general one unless the word's V bit is set.
static void transfer(uint32_t word, unsigned first_bit, unsigned bytes, bool is_load,
                     struct instruction *instruction) {
    bool is_vector = field(word, 26, 1);
    transfer_vectors(is_vector ? vectors(word, first_bit, 1) : 0, is_load, instruction);
    if (is_load && !is_vector)
        set_result(instruction, general(word, first_bit), INTEGER_LOAD, (struct linear_form){0});
    instruction->vector_bits = bytes == NEON_BYTES ? 8 * NEON_BYTES : 0;
}

// ld1 to ld4 and st1 to st4: of whole registers, or of one element of each.
static void decode_structures(uint32_t word, struct instruction *instruction) {
    static const uint8_t register_counts[16] = {4, 0, 4, 0, 3, 0, 3, 1, 2, 0, 2};
    bool is_whole = !field(word, 24, 1), is_replicated = field(word, 14, 2) == 3;
    unsigned count = is_whole ? register_counts[field(word, 12, 4)]
                              : 2 * field(word, 13, 1) + field(word, 21, 1) + 1;
    unsigned size = is_whole                  ? 3 + field(word, 30, 1)
                    : is_replicated           ? field(word, 10, 2)
                    : field(word, 14, 2) == 2 ? 2 + field(word, 10, 1)
                                              : field(word, 14, 2);
    set_access(word, count << size, 0, instruction);
    transfer_vectors(vectors(word, RT, count), field(word, 22, 1), instruction);
    instruction->vector_reads |= is_whole || is_replicated ? 0 : instruction->vector_writes;
    instruction->vector_bits = is_whole ? 8 << size : 0;
    if (field(word, 23, 1))
        step_base(general(word, RM) ? (struct linear_form){.second = general(word, RM), .scale = 1}
                                    : (struct linear_form){.constant = count << size},
                  instruction);
}

// ldxr, stxr, ldar, stlr, cas, and their forms for pairs.
static void decode_ordered(uint32_t word, struct instruction *instruction) {
    bool is_swap = matches(word, "..001000 1.1") || matches(word, "0.001000 0.1");
    bool is_load = field(word, 22, 1) && !is_swap, is_exclusive = !field(word, 23, 1);
    unsigned bytes = 1 << field(word, 30, 2);
    set_access(word, bytes, 0, instruction);
    if (is_load && field(word, 21, 1))
        transfer(word, RT2, bytes, true, instruction);
    transfer(word, RT, bytes, is_load, instruction);
    if (!is_load && (is_swap || is_exclusive)) {
        set_other_result(instruction, general(word, RS));
        instruction->traits = IS_ATOMIC | IS_STORE;
    }
}

static void decode_pair(uint32_t word, struct instruction *instruction) {
    unsigned bytes = 4 << (field(word, 26, 1) ? field(word, 30, 2) : field(word, 31, 1));
    int64_t offset = signed_field(word, 15, 7) * bytes;
    set_access(word, 2 * bytes, offset, instruction);
    transfer(word, RT2, bytes, field(word, 22, 1), instruction);
    transfer(word, RT, bytes, field(word, 22, 1), instruction);
    if (field(word, 23, 1))
        step_base((struct linear_form){.constant = offset}, instruction);
}

static void decode_single(uint32_t word, struct instruction *instruction) {
    bool is_vector = field(word, 26, 1), has_short_offset = !field(word, 24, 1);
    unsigned size = is_vector && field(word, 23, 1) ? 4 : field(word, 30, 2), bytes = 1 << size;
    if (matches(word, "..111000 ..1..... ....00")) { // ldadd, swp and their kin; ldapr
        set_access(word, bytes, 0, instruction);
        transfer(word, RT, bytes, true, instruction);
        instruction->traits = field(word, 12, 4) == 0xc ? IS_MOVE : IS_ATOMIC | IS_STORE;
        return;
    }
    if (matches(word, "1111100. 10")) // prfm
        return;
    set_access(word, bytes, has_short_offset ? 0 : field(word, 10, 12) << size, instruction);
    transfer(word, RT, bytes, field(word, 22, is_vector ? 1 : 2), instruction);
    if (has_short_offset && field(word, 21, 1))
        set_index(word, field(word, 12, 1) * size, instruction);
    else if (has_short_offset && field(word, 10, 1))
        step_base((struct linear_form){.constant = signed_field(word, 12, 9)}, instruction);
}

void decode_access(uint32_t word, struct instruction *instruction) {
    if (matches(word, "0.00110")) {
        decode_structures(word, instruction);
    } else if (matches(word, "..001000")) {
        decode_ordered(word, instruction);
    } else if (matches(word, "..011.00") && !matches(word, "11")) { // from a literal pool
        instruction->access_bytes = 4 << field(word, 30, 2);
        transfer(word, RT, instruction->access_bytes, true, instruction);
    } else if (matches(word, "..101")) {
        decode_pair(word, instruction);
    } else if (matches(word, "..111") || matches(word, "..011001 ..0..... ....00")) {
        decode_single(word, instruction);
    }
}

// ld1 to ld4 and st1 to st4, of elements that may be narrower in memory than in the register.
static void decode_contiguous(uint32_t word, unsigned vector_bytes, bool is_load,
                              bool is_interleaved, bool has_index,
                              struct instruction *instruction) {
    unsigned memory_size = field(word, 23, 2), element_size = field(word, 21, 2), count = 1;
    if (is_interleaved) {
        count += element_size;
        element_size = memory_size;
    } else if (element_size < memory_size) { // a load that extends the sign
        memory_size = 3 - memory_size;
        element_size = 3 - element_size;
    }
    set_access(word, count * vector_bytes >> (element_size - memory_size), 0, instruction);
    if (has_index)
        set_index(word, memory_size, instruction);
    transfer_vectors(vectors(word, RT, count), is_load, instruction);
    instruction->vector_bits = 8 * vector_bytes;
}

static bool is_sve_prefetch(uint32_t word) {
    return matches(word, "10000101 11...... 0") || matches(word, "1000010. .00..... 11") ||
           matches(word, "10000100 0.1..... 0") || matches(word, "11000100 0.1..... 0") ||
           matches(word, "11000100 011..... 1") || matches(word, "1100010. .00..... 111");
}

void decode_sve_access(uint32_t word, unsigned vector_bytes, struct instruction *instruction) {
    bool is_load = !matches(word, "111");
    bool is_of_predicate =
        matches(word, "10000101 10...... 000") || matches(word, "11100101 10...... 000");
    if (is_of_predicate || is_sve_prefetch(word))
        return;
    if (matches(word, "10000101 10...... 010") || matches(word, "11100101 10...... 010")) {
        set_access(word, vector_bytes, 0, instruction); // ldr, str
        transfer_vectors(vectors(word, RT, 1), is_load, instruction);
        instruction->vector_bits = 8 * vector_bytes;
    } else if (matches(word, "1000010. .1...... 1")) { // ld1r, of one element
        unsigned high = field(word, 23, 2), low = field(word, 13, 2);
        set_access(word, 1 << (low < high ? 3 - high : high), 0, instruction);
        transfer_vectors(vectors(word, RT, 1), true, instruction);
    } else if (matches(word, "1010010. ........ 00")) { // ld1rq
        set_access(word, NEON_BYTES, 0, instruction);
        if (!field(word, 13, 1))
            set_index(word, field(word, 23, 2), instruction);
        transfer_vectors(vectors(word, RT, 1), true, instruction);
    } else if (matches(word, "1010010")) {
        decode_contiguous(word, vector_bytes, true, field(word, 14, 2) == 3,
                          field(word, 13, 3) != 5 && field(word, 13, 3) != 7, instruction);
    } else if (matches(word, "1110010. ........ 01")) {
        decode_contiguous(word, vector_bytes, false, field(word, 13, 1), true, instruction);
    } else if (matches(word, "1110010. ........ 111")) {
        decode_contiguous(word, vector_bytes, false, field(word, 20, 1), false, instruction);
    } else {
        transfer_vectors(vectors(word, RT, 1), is_load, instruction);
        instruction->traits = IS_GATHER | (instruction->traits & IS_STORE);
        instruction->vector_bits = 8 * vector_bytes;
    }
}
