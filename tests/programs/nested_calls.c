// main calls outer, which calls inner, which computes for a fifth of a second.
#include <time.h>

static volatile unsigned long sink;

__attribute__((noinline)) static void inner(void) {
    for (int i = 0; i < 1000000; i++)
        sink = sink * 31 + i;
}

__attribute__((noinline)) static void outer(void) {
    while (clock() < CLOCKS_PER_SEC / 5)
        inner();
}

int main(void) {
    outer();
    return sink == 1;
}
