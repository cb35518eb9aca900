// Asks for memory through two wrappers, as large programs do, and once directly. An argument
// is the size of one more request.
#include <stdlib.h>
#include <string.h>

enum { MB = 1000 * 1000 };

static void *checked_malloc(size_t size) {
    void *block = malloc(size);
    if (!block)
        abort();
    return block;
}

static char *new_field(size_t size) {
    return memset(checked_malloc(size), 1, size);
}

static char *read_table(void) {
    return memset(malloc(10 * MB), 1, 10 * MB);
}

int main(int argc, char **argv) {
    char *density = new_field(60 * MB);
    char *pressure = new_field(40 * MB);
    char *energy = new_field(20 * MB);
    char *table = read_table();
    if (argc > 1)
        new_field(strtoull(argv[1], NULL, 10));
    for (volatile long i = 0; i < 100 * MB; i++) {
    }
    return density[0] + pressure[0] + energy[0] + table[0] - 4;
}
