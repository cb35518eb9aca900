#include "arch/processor.h"

unsigned processor_vector_bits(void) {
    return __builtin_cpu_supports("avx512f") ? 512 : __builtin_cpu_supports("avx") ? 256 : 128;
}
