// Fixed work in two functions: `two_loops FACTOR` scales the part in changed().
#include <stdlib.h>

static inline void churn(unsigned long rounds) {
    for (unsigned long i = 0, x = 1; i < rounds; i++) {
        x = x * x + 1;
        __asm__ volatile("" : "+r"(x));
    }
}

__attribute__((noinline)) static void steady(unsigned long rounds) {
    churn(rounds);
}

__attribute__((noinline)) static void changed(unsigned long rounds) {
    churn(rounds + 1);
}

int main(int argc, char **argv) {
    unsigned long factor = argc > 1 ? strtoul(argv[1], NULL, 10) : 1;
    for (int i = 0; i < 50; i++) {
        steady(2000000 + i);
        changed(1000000 * factor);
    }
    return 0;
}
