#include "base/duration.h"

#include "base/text.h"

#include <math.h>

bool duration_parse(const char *text, int64_t *duration_ns) {
    static const struct {
        const char *name;
        double ns;
    } units[] = {{"", 1e9}, {"s", 1e9}, {"ms", 1e6}, {"us", 1e3}, {"min", 60e9}, {"h", 3600e9}};
    char *unit;
    double number = strtod(text, &unit);
    for (size_t i = 0; unit != text && number >= 0 && i < ARRAY_COUNT(units); i++) {
        if (string_equals(unit, units[i].name)) {
            *duration_ns = llround(MIN(number * units[i].ns, 9e18));
            return true;
        }
    }
    return false;
}
