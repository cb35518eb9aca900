#include "cli/trials/rounds.h"

#include "base/progress.h"
#include "base/safe/clock.h"
#include "cli/trials/settings.h"

#include <math.h>

// A run that takes this much longer than any plain one is ended: it has hung, or is no gain.
#define OVERRUN_FACTOR 4.0
#define OVERRUN_EXTRA_SECONDS 2.0
// Nothing says that the user's own command has hung.
#define NO_LIMIT_SECONDS 1e9
enum { ROUNDS_BEFORE_COMBINING = 2 };

static double seconds_left(struct round_limits limits) {
    return (double)(limits.deadline_ns - monotonic_ns()) / NS_PER_SECOND;
}

static double expected_seconds(const struct trials *trials, const struct trial *trial,
                               struct round_limits limits) {
    const struct trial *known = trial->runs.count ? trial : trials->list.items;
    return known->runs.count ? trial_typical_run(known).elapsed_seconds : limits.first_seconds;
}

// Each trial goes on only if it can still have enough runs for a verdict.
static size_t fit_budget(struct trials *trials, struct round_limits limits, size_t rounds_left) {
    size_t count = 0, plain_runs = 0;
    double left = seconds_left(limits),
           plain_seconds = expected_seconds(trials, trials->list.items, limits);
    for (size_t i = 1; i < trials->list.count; i++) {
        struct trial *trial = &trials->list.items[i];
        if (trial->is_over)
            continue;
        size_t runs = LEAST_ROUNDS - MIN(trial->runs.count, LEAST_ROUNDS - 1);
        double seconds = (double)runs * expected_seconds(trials, trial, limits) +
                         (double)(MAX(runs, plain_runs) - plain_runs) * plain_seconds;
        trial->is_over = seconds > left || runs > rounds_left;
        trial->lacked_time = seconds > left;
        if (trial->is_over)
            continue;
        left -= seconds;
        plain_runs = MAX(runs, plain_runs);
        count++;
    }
    return count;
}

size_t rounds_fit_budget(struct trials *trials, struct round_limits limits) {
    return fit_budget(trials, limits, limits.most_rounds);
}

static double overrun_seconds(const struct trial *plain, struct round_limits limits) {
    double longest = limits.first_seconds;
    vector_for_each (run, &plain->runs)
        longest = fmax(longest, run->elapsed_seconds);
    return OVERRUN_FACTOR * longest + OVERRUN_EXTRA_SECONDS;
}

// The settings take turns at going first. The plain command is last, so that the files which the
// trials leave are its own.
static struct error *run_round(struct runner *runner, struct trials *trials,
                               struct round_limits limits, size_t round) {
    struct trial *plain = trials->list.items;
    size_t count = trials->list.count - 1;
    for (size_t i = 0; i < count && !runner->ending_signal; i++) {
        struct trial *trial = &plain[1 + (i + round) % count];
        if (!trial->is_over)
            TRY(runner_time(runner, trial, round, overrun_seconds(plain, limits)));
        progress_step("timing the settings", round, limits.most_rounds);
    }
    return runner->ending_signal ? NULL : runner_time(runner, plain, round, NO_LIMIT_SECONDS);
}

static struct error *run_rounds(struct runner *runner, struct trials *trials,
                                struct round_limits limits) {
    for (size_t round = 0; fit_budget(trials, limits, limits.most_rounds - round); round++) {
        TRY(run_round(runner, trials, limits, round));
        trials_judge(trials);
        if (runner->ending_signal || trials->list.items->failure)
            break;
        vector_for_each (trial, &trials->list)
            trial->is_over |= trial->is_settled || trial->failure || trial->overran_seconds;
        if (round + 1 == ROUNDS_BEFORE_COMBINING && limits.most_rounds > round + LEAST_ROUNDS)
            settings_combine(trials);
    }
    return NULL;
}

struct error *rounds_run(struct runner *runner, struct trials *trials, struct round_limits limits) {
    signals_take(&runner->inherited);
    progress_begin();
    struct error *error = run_rounds(runner, trials, limits);
    progress_end();
    signals_restore(&runner->inherited);
    trials->was_interrupted = runner->ending_signal;
    return error;
}
