// Reads lines of "ADDRESS WORD" in hexadecimal, and prints what the aarch64 decoder makes of each,
// as JSON. The argument is the width of SVE's vectors in bits.
#include "arch/instruction_set.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static void print_form(const char *name, struct linear_form form) {
    printf("\"%s\": [%d, %d, %" PRId64 ", %" PRId64 "], ", name, form.first, form.second,
           form.scale, form.constant);
}

int main(int argc, char **argv) {
    unsigned vector_bits = argc > 1 ? strtoul(argv[1], NULL, 10) : 0;
    for (char line[64], *rest; fgets(line, sizeof line, stdin);) {
        uint64_t address = strtoull(line, &rest, 16);
        uint32_t word = strtoul(rest, NULL, 16);
        struct instruction its;
        if (!aarch64_instruction_set.decode((uint8_t *)&word, sizeof word, address, vector_bits,
                                            &its))
            return 1;
        printf("{\"flow\": %d, \"target\": %" PRIu64 ", \"traits\": %d, \"vector_bits\": %d, ",
               its.flow, its.target, its.traits, its.vector_bits);
        print_form("access", its.access);
        print_form("base_step", its.base_step);
        print_form("value", its.value);
        printf("\"access_bytes\": %d, \"operation\": %d, \"general_writes\": %" PRIu64
               ", \"vector_reads\": %u, \"vector_writes\": %u}\n",
               its.access_bytes, its.operation, its.general_writes, its.vector_reads,
               its.vector_writes);
    }
    return 0;
}
