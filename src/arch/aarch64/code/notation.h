#pragma once

#include "base/safe/common.h"

bool aarch64_format(const uint8_t *code, size_t size, uint64_t address, char *text,
                    size_t text_size);
