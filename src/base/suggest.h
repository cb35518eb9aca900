// "Did you mean": the nearest of some names to a mistyped word.
//
//     struct suggestion nearest = {.word = typed};
//     for (...)
//         suggestion_offer(&nearest, name);
//     if (nearest.best) ...
#pragma once

#include "base/safe/common.h"

struct suggestion {
    const char *word;
    const char *best; // NULL while nothing offered is near enough
    size_t distance;
};

// `name` must outlast the suggestion. Of equally near names, the first stays.
void suggestion_offer(struct suggestion *suggestion, const char *name);
