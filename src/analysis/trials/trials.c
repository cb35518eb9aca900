#include "analysis/trials/trials.h"

#include "analysis/tables/statistics.h"

#include <math.h>

// The mere size of the environment moves a program's stack, and can change its time by less.
#define SMALLEST_FACTOR 1.03
// A few runs may agree by luck. This is of the logarithms, so about 1 %.
#define LEAST_DEVIATION 0.01
// Of calling any setting faster or slower that is not. Looking after every round adds to that
// risk, so ending early takes much more.
#define ALLOWED_ERROR 0.05
#define ALLOWED_ERROR_OF_EARLY_END 0.002
#define NOTABLE_MEMORY_FACTOR 1.1
#define NOTABLE_MEMORY_BYTES 16e6

void trial_deinit(struct trial *trial) {
    vector_for_each (variable, &trial->variables)
        free(*variable);
    vector_deinit(&trial->variables);
    vector_deinit(&trial->runs);
    printed_list_deinit(&trial->printed);
    free(trial->purpose);
    free(trial->failure);
}

void trials_deinit(struct trials *trials) {
    vector_for_each (trial, &trials->list)
        trial_deinit(trial);
    vector_for_each (note, &trials->notes)
        free(*note);
    vector_deinit(&trials->list);
    vector_deinit(&trials->notes);
}

struct log_times {
    double count, mean, deviations; // the sum of their squares
};

static void add_time(struct log_times *times, double seconds) {
    double step = log(seconds) - times->mean;
    times->mean += step / ++times->count;
    times->deviations += step * (log(seconds) - times->mean);
}

// Student's t on the logarithms of the elapsed times.
static void judge(const struct trial *plain, struct trial *trial, size_t setting_count) {
    struct log_times before = {0}, after = {0};
    vector_for_each (run, &trial->runs)
        vector_for_each (plain_run, &plain->runs)
            if (plain_run->round == run->round) {
                add_time(&before, plain_run->elapsed_seconds);
                add_time(&after, run->elapsed_seconds);
            }
    double gain = before.mean - after.mean, freedom = 2 * after.count - 2;
    trial->speedup = after.count && !trial->failure && !trial->overran_seconds ? exp(gain) : NAN;
    trial->speedup_low = trial->speedup_high = NAN;
    trial->verdict = trial->overran_seconds ? CHANGE_SLOWER : CHANGE_UNCLEAR;
    if (after.count < LEAST_ROUNDS || isnan(trial->speedup))
        return;
    double deviation =
        fmax(sqrt((before.deviations + after.deviations) / freedom), LEAST_DEVIATION);
    double error = deviation * sqrt(2 / after.count);
    double margin = error * student_t_limit(ALLOWED_ERROR / setting_count, freedom);
    trial->speedup_low = exp(gain - margin);
    trial->speedup_high = exp(gain + margin);
    if (fabs(gain) > margin && fabs(gain) >= log(SMALLEST_FACTOR))
        trial->verdict = gain > 0 ? CHANGE_FASTER : CHANGE_SLOWER;
    trial->is_settled =
        gain + margin < log(SMALLEST_FACTOR) ||
        fabs(gain) > error * student_t_limit(ALLOWED_ERROR_OF_EARLY_END / setting_count, freedom);
}

void trials_judge(struct trials *trials) {
    size_t setting_count = 0;
    for (size_t i = 1; i < trials->list.count; i++)
        setting_count += trials->list.items[i].runs.count > 0;
    for (size_t i = 1; i < trials->list.count; i++)
        judge(trials->list.items, &trials->list.items[i], setting_count);
}

// A longer line to paste must earn its length.
static double merit_of(const struct trial *trial) {
    return trial->speedup / (trial->is_combination ? SMALLEST_FACTOR : 1);
}

const struct trial *trials_best(const struct trials *trials) {
    const struct trial *best = NULL;
    vector_for_each (trial, &trials->list)
        if (trial->verdict == CHANGE_FASTER && (!best || merit_of(trial) > merit_of(best)))
            best = trial;
    return best;
}

struct timed_run trial_typical_run(const struct trial *trial) {
    struct timed_run sums = {0};
    vector_for_each (run, &trial->runs) {
        sums.elapsed_seconds += log(run->elapsed_seconds);
        sums.cpu_seconds += run->cpu_seconds;
        sums.peak_bytes += run->peak_bytes;
    }
    double count = trial->runs.count ? (double)trial->runs.count : NAN;
    return (struct timed_run){.elapsed_seconds = exp(sums.elapsed_seconds / count),
                              .cpu_seconds = sums.cpu_seconds / count,
                              .peak_bytes = round(sums.peak_bytes / count)};
}

bool trial_needs_more_memory(const struct trials *trials, const struct trial *trial) {
    double before = trial_typical_run(trials->list.items).peak_bytes;
    double after = trial_typical_run(trial).peak_bytes;
    return after >= NOTABLE_MEMORY_FACTOR * before && after >= before + NOTABLE_MEMORY_BYTES;
}
