// Floating-point, Neon and SVE instructions, other than loads and stores.
#pragma once

#include "arch/decoding.h"

void decode_neon(uint32_t word, struct instruction *instruction);
void decode_sve(uint32_t word, unsigned vector_bytes, struct instruction *instruction);
