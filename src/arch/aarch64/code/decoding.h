// Only what loops are judged by is read from an instruction. Its class and its fields say that, so
// one from an extension that is newer than this code is still placed rightly, or is passed over.
#pragma once

#include "arch/decoding.h"

bool aarch64_decode(const uint8_t *code, size_t size, uint64_t address, unsigned cpu_vector_bits,
                    struct instruction *instruction);
