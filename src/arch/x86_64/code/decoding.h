#pragma once

#include "arch/decoding.h"

bool x86_64_decode(const uint8_t *code, size_t size, uint64_t address, unsigned cpu_vector_bits,
                   struct instruction *instruction);
bool x86_64_format(const uint8_t *code, size_t size, uint64_t address, char *text,
                   size_t text_size);
