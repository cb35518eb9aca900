// Runs the case that argv[1] names. A comment names the rule that must point at its line.
#include <cmath>
#include <cstdio>
#include <cstring>
#include <ctime>
#include <stdexcept>
#include <sys/mman.h>
#include <sys/stat.h>
#include <thread>
#include <unistd.h>
#include <vector>

#define APART __attribute__((noinline))

volatile double sink;
void *volatile kept;

static double cpu_seconds() {
    timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec + 1e-9 * now.tv_nsec;
}

static void repeat(void (*work)(), double seconds) {
    for (double end = cpu_seconds() + seconds; cpu_seconds() < end;)
        work();
}

APART void compute() {
    for (int i = 0; i < 200000; i++)
        sink = sink * 0.5 + i; // debug-build nearby
}

APART void prepare() {
    for (int i = 0; i < 200000; i++)
        sink = sink * 0.25 - i; // start-up nearby
}

APART void allocate() {
    for (int i = 0; i < 20000; i++) {
        kept = new char[2000 + i % 64]; // allocation nearby
        delete[](char *) kept;
    }
}

APART void check(int value) {
    if (value >= 0)
        throw std::runtime_error("not negative"); // exceptions
}

APART void throw_often() {
    for (int i = 0; i < 500; i++)
        try {
            check(i);
        } catch (const std::exception &) {
        }
}

APART void look_up_files() {
    struct stat status;
    for (int i = 0; i < 1000; i++)
        stat("/usr/lib/../lib/../lib/../lib/../lib/../lib", &status); // kernel-time files
}

APART void touch_pages() {
    enum { SIZE = 8 << 20 };
    char *bytes = (char *)mmap(0, SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (int i = 0; i < SIZE; i += 4096)
        bytes[i] = 1; // kernel-time memory
    munmap(bytes, SIZE);
}

APART void uneven_loop() {
#pragma omp parallel for num_threads(2) schedule(static)
    for (int part = 0; part < 2; part++)
        if (part == 0)
            compute(), sink = 0; // spin-wait
}

APART void raise_to_powers() {
    for (int i = 1; i < 20000; i++)
        sink = std::pow(i, 1.5); // math-functions
}

APART void add_waves() {
    for (int i = 1; i < 20000; i++)
        sink = std::sin(0.1 * i); // math-functions
}

enum { SIDE = 500 };
volatile double grid[SIDE][SIDE], other[SIDE][SIDE];

APART void down_columns() {
    for (int column = 0; column < SIDE; column++)
        for (int row = 1; row < SIDE; row++) // loop-order
            grid[row][column] = grid[row - 1][column] + 1;
}

APART void along_rows_and_transposing() {
    for (int row = 0; row < SIDE; row++)
        for (int column = 0; column < SIDE; column++)
            grid[row][column] = 1;
    for (int row = 0; row < SIDE; row++)
        for (int column = 0; column < SIDE; column++)
            other[column][row] = grid[row][column];
}

static void in_threads(int count) {
    std::vector<std::thread> threads;
    threads.reserve(count);
    for (int i = 0; i < count; i++)
        threads.emplace_back(repeat, compute, 0.4 / count);
    for (std::thread &thread : threads)
        thread.join();
}

int main(int, char **argv) {
    const struct {
        const char *name;
        void (*run)();
    } cases[] = {
        {"compute", [] { repeat(compute, 0.3); }},
        {"allocate", [] { repeat(allocate, 0.3); }},
        {"throw", [] { repeat(throw_often, 0.3); }},
        {"files", [] { repeat(look_up_files, 0.3); }},
        {"memory", [] { repeat(touch_pages, 0.3); }},
        {"powers", [] { repeat(raise_to_powers, 0.3); }},
        {"waves", [] { repeat(add_waves, 0.3); }},
        {"columns", [] { repeat(down_columns, 0.3); }},
        {"rows", [] { repeat(along_rows_and_transposing, 0.3); }},
        {"uneven", [] { repeat(uneven_loop, 0.5); }},
        {"crowd", [] { in_threads(8); }},
        {"alone", [] { in_threads(1); }},
        {"phases", [] { repeat(prepare, 0.2), repeat(compute, 0.8); }},
        {"alternate", [] { repeat([] { prepare(), compute(); }, 0.5); }},
    };
    for (const auto &each : cases)
        if (strcmp(each.name, argv[1]) == 0)
            each.run();
}
