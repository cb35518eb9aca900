#include "base/suggest.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

enum { LONGEST_WORD = 63 };

static bool same_letter(char a, char b) {
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

// The fewest insertions, deletions, replacements and swaps of neighbours that turn `a` into `b`.
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length) {
    uint8_t cost[LONGEST_WORD + 1][LONGEST_WORD + 1];
    for (size_t i = 0; i <= a_length; i++) {
        for (size_t j = 0; j <= b_length; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            int best = cost[i - 1][j - 1] + !same_letter(a[i - 1], b[j - 1]);
            best = MIN(best, MIN(cost[i - 1][j], cost[i][j - 1]) + 1);
            if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) &&
                same_letter(a[i - 2], b[j - 1]))
                best = MIN(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = best;
        }
    }
    return cost[a_length][b_length];
}

void suggestion_offer(struct suggestion *suggestion, const char *name) {
    const char *word = suggestion->word;
    size_t word_length = strlen(word), name_length = strlen(name);
    if (word_length > LONGEST_WORD || name_length > LONGEST_WORD)
        return;
    size_t allowed = word_length <= 4 ? 1 : word_length <= 8 ? 2 : 3;
    size_t shorter = MIN(word_length, name_length);
    bool one_begins_other = shorter >= 3 && strncasecmp(word, name, shorter) == 0;
    size_t distance = edit_distance(word, word_length, name, name_length);
    if (one_begins_other)
        distance = MIN(distance, allowed);
    if (distance > allowed || distance >= MAX(word_length, name_length))
        return;
    if (!suggestion->best || distance < suggestion->distance) {
        suggestion->best = name;
        suggestion->distance = distance;
    }
}
