// Every shape of frame that a compiler makes, for oracle.c to step through.
#include <alloca.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <time.h>

#define KEEP __attribute__((noinline))
#define ESCAPE(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")

void run_subject(void);
void start_stepping(void);

static volatile int sink = 3;

KEEP static int leaf(int value) {
    return value * sink;
}

KEEP static int tail_call(int value) {
    return leaf(value + 1);
}

KEEP static int many_registers(int a, int b, int c) {
    int d = leaf(a), e = leaf(b), f = leaf(c), g = tail_call(d);
    return leaf(a + b + c) + a * b * c * d * e * f * g;
}

KEEP static int variable_size(int size) {
    char *bytes = alloca(size);
    ESCAPE(bytes);
    return many_registers(size, 2, 3) + 1;
}

KEEP static int realigned(int size) {
    _Alignas(256) char aligned[256];
    ESCAPE(aligned);
    return variable_size(size) + 1;
}

// gcc finds this frame's caller through a saved pointer, which takes a DWARF expression.
KEEP static int realigned_and_variable(int size, long b, long c, long d, long e, long f, long g) {
    _Alignas(64) char aligned[64];
    char varying[size];
    ESCAPE(aligned);
    ESCAPE(varying);
    return realigned(size) + (int)(b + c + d + e + f + g);
}

KEEP static int huge_frame(void) {
    char bytes[300 * 1000];
    ESCAPE(bytes);
    return realigned_and_variable(sink * 11, sink, sink, sink, sink, sink, sink) + 1;
}

KEEP static int variadic(int count, ...) {
    va_list list;
    va_start(list, count);
    int total = 0;
    while (count-- > 0)
        total += leaf(va_arg(list, int));
    va_end(list);
    return total;
}

KEEP static int early_return(int depth) {
    if (depth == 0)
        return sink;
    if (__builtin_expect(sink == 3 && depth == 1, 0))
        return variadic(8, 1, 2, 3, 4, 5, 6, 7, 8) + huge_frame();
    return early_return(depth - 1) * early_return(0) % 1000;
}

static int compare(const void *a, const void *b) {
    return leaf(*(const int *)a) - leaf(*(const int *)b);
}

// Through the PLT, the lazy binder, libc and the vDSO.
KEEP static void library_calls(void) {
    int numbers[] = {3, 1, 2};
    struct timespec now;
    qsort(numbers, 3, sizeof *numbers, compare);
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    sink = numbers[2];
}

static void on_signal(int number) {
    start_stepping();
    sink += many_registers(number, 1, 0) * 0;
}

void run_subject(void) {
    static char alternate[1 << 17];
    sigaltstack(&(stack_t){.ss_sp = alternate, .ss_size = sizeof alternate}, NULL);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_ONSTACK}, NULL);
    start_stepping();
    sink += early_return(3) * 0;
    library_calls();
    raise(SIGUSR1);
    ESCAPE(alternate);
}
