// There is no decoder for aarch64, so no loop is found in its code.
#include "arch/decoding.h"

bool instruction_decode(UNUSED const uint8_t *code, UNUSED size_t size, UNUSED uint64_t address,
                        UNUSED struct instruction *instruction) {
    return false;
}

void instruction_format(UNUSED const uint8_t *code, UNUSED size_t size, UNUSED uint64_t address,
                        char *text, UNUSED size_t text_size) {
    *text = '\0';
}

unsigned processor_vector_bits(void) {
    return 128; // Neon's, which every core has
}
