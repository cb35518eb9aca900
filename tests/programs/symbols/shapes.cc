// Functions of each kind that has no linkage name, both inlined and compiled by themselves.
#include <cstdio>
#include <cstdlib>

#define INLINED inline __attribute__((always_inline))
#define APART __attribute__((noinline))

volatile long sink;
void *volatile taken;

namespace geometry {
struct Point {
    double x, y;
    INLINED double dot(const Point &other) const {
        sink = sink + 1;
        return x * other.x + y * other.y;
    }
};

typedef unsigned long Count;

static INLINED long twice(const Point *point, const Count count, int (*report)(const char *)) {
    sink = sink + count;
    return report("twice") + (long)point->dot(*point);
}

namespace {
struct Hidden {
    INLINED long scale(long by) const {
        sink = sink * by;
        return sink;
    }
};
} // namespace

template <typename Step> APART long repeat(long times, Step step) {
    long sum = 0;
    for (long i = 0; i < times; i++)
        sum += step(i);
    return sum;
}

APART long measure(const Point &point, long times) {
    auto first = [&](long i) { return sink = sink + i * times; };
    auto second = [&](long i) { return sink = sink ^ (i + times); };
    return repeat(times, first) + repeat(times, second) + twice(&point, times, puts) +
           Hidden().scale(times);
}
} // namespace geometry

__attribute__((cold, noinline)) void complain(long value) {
    printf("odd: %ld\n", value);
}

extern "C" APART long with_cold_part(long value) {
    if (value == 12345) {
        complain(value);
        abort();
    }
    return sink = value;
}

static APART long with_constant(long value, long factor) {
    for (long i = 0; i < factor; i++)
        sink = sink * value + factor;
    return sink;
}

int main(int argc, char **) {
    taken = (void *)geometry::twice;
    return geometry::measure({1, 2}, argc) + with_cold_part(argc) + with_constant(argc, 77) == 1;
}
