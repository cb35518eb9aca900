// Loads and stores.
#pragma once

#include "arch/decoding.h"

void decode_access(uint32_t word, struct instruction *instruction);
void decode_sve_access(uint32_t word, unsigned vector_bytes, struct instruction *instruction);
