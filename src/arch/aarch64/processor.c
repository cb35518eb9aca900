#include "arch/processor.h"

#include "arch/arch.h"

unsigned processor_vector_bits(void) {
    return scalable_vector_bits() ?: 128; // Neon's, which every core has
}
