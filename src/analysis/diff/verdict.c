#include "analysis/diff/verdict.h"

#include "analysis/tables/statistics.h"

#include <math.h>

// Smaller changes come and go between runs of one unchanged program, however many samples agree.
#define SMALLEST_CHANGE_OF_ONE_RUN 0.10
#define SMALLEST_CHANGE_OF_REPEATS 0.02
// One unchanged binary's times differ by a third on a shared machine.
#define SMALLEST_FACTOR_AGAINST_THE_REST 1.35
// Shared cores and caches, and a slower clock, do not change a CPU time this much.
#define SMALLEST_FACTOR_BEYOND_MACHINE 2.0

const char *change_key(enum change change) {
    static const char *const keys[] = {"unclear", "slower", "faster"};
    return keys[change];
}

double diff_change_pct(const struct diff_measure *measure) {
    return 100 * diff_change(measure) / measure->mean[SIDE_OLD];
}

static double proportion_of(const struct diff *diff, const struct diff_measure *measure,
                            enum side side) {
    double whole = diff->total.sums[side].amount.weight;
    return whole > 0 ? fmin(1, fmax(0, measure->sums[side].amount.weight / whole)) : 0;
}

// A thousand functions tested at 5 % each would give fifty false verdicts. So they share one
// allowance, each by its size.
static double allowed_error(const struct diff *diff, const struct diff_measure *measure) {
    double proportion =
        (proportion_of(diff, measure, SIDE_OLD) + proportion_of(diff, measure, SIDE_NEW)) / 2;
    return fmin(0.05, fmax(1e-7, 0.1 * proportion));
}

struct bounds {
    double value, below, above;
};

static struct bounds share_bounds(const struct diff *diff, const struct diff_measure *measure,
                                  enum side side, double z) {
    struct amount whole = diff->total.sums[side].amount;
    double proportion = proportion_of(diff, measure, side);
    // A side that happened to get none of the function's samples cannot tell how heavy they are.
    struct amount both = measure->sums[SIDE_OLD].amount;
    amount_add(&both, measure->sums[SIDE_NEW].amount);
    double count = effective_count_for_part(whole, measure->sums[side].amount);
    if (measure->sums[side].amount.samples == 0)
        count = fmin(count, whole.weight * fabs(both.weight) / both.weight_squares);
    struct share share = wilson_share(proportion, count * pow(Z_95 / z, 2));
    return (struct bounds){proportion, proportion - share.low / 100, share.high / 100 - proportion};
}

// Newcombe's interval for a difference: the two margins that face each other, in quadrature.
static double facing_margin(struct bounds before, struct bounds after, double old_scale,
                            double new_scale) {
    if (after.value * new_scale >= before.value * old_scale)
        return hypot(before.above * old_scale, after.below * new_scale);
    return hypot(before.below * old_scale, after.above * new_scale);
}

// Where the rest of the run went the other way, this share has moved anyhow, and proves nothing.
static bool may_be_machine(const struct diff *diff, const struct diff_measure *measure) {
    double before = measure->mean[SIDE_OLD], after = measure->mean[SIDE_NEW];
    double rest_change = diff_change(&diff->total) - diff_change(measure);
    return rest_change * diff_change(measure) < 0 &&
           fabs(rest_change) >=
               SMALLEST_CHANGE_OF_ONE_RUN * (diff->total.mean[SIDE_OLD] - before) &&
           fmax(before, after) < SMALLEST_FACTOR_AGAINST_THE_REST * fmin(before, after);
}

// A slow machine moves every time but no share; one faster function moves every share but no other
// time. So both must move, the same way.
static bool judge_single_runs(const struct diff *diff, struct diff_measure *measure) {
    const struct amount old_whole = diff->total.sums[SIDE_OLD].amount;
    const struct amount new_whole = diff->total.sums[SIDE_NEW].amount;
    bool is_sampled =
        measure->sums[SIDE_OLD].amount.samples || measure->sums[SIDE_NEW].amount.samples;
    if (diff->lacks_sample_counts || !old_whole.samples || !new_whole.samples || !is_sampled)
        return false;
    measure->margin = facing_margin(share_bounds(diff, measure, SIDE_OLD, Z_95),
                                    share_bounds(diff, measure, SIDE_NEW, Z_95), old_whole.weight,
                                    new_whole.weight);
    double change = diff_change(measure);
    if (!(fabs(change) > measure->margin) || may_be_machine(diff, measure))
        return false;
    double z = student_t_limit(allowed_error(diff, measure), INFINITY);
    struct bounds before = share_bounds(diff, measure, SIDE_OLD, z);
    struct bounds after = share_bounds(diff, measure, SIDE_NEW, z);
    return fabs(change) > facing_margin(before, after, old_whole.weight, new_whole.weight) &&
           copysign(1, change) * (after.value - before.value) >
               facing_margin(before, after, 1, 1) &&
           fabs(change) >= SMALLEST_CHANGE_OF_ONE_RUN * fabs(measure->mean[SIDE_OLD]);
}

// A busy machine can stretch a wait by any factor, and with it the spinning of ranks.
static bool is_beyond_machine(const struct diff *diff, const struct diff_measure *measure) {
    struct amount before = measure->sums[SIDE_OLD].amount, after = measure->sums[SIDE_NEW].amount;
    enum side longer = after.weight > before.weight ? SIDE_NEW : SIDE_OLD;
    double error = sqrt(before.weight_squares + after.weight_squares);
    double smaller = fmin(before.weight, after.weight), larger = fmax(before.weight, after.weight);
    double z = fmax(2 * Z_95, student_t_limit(allowed_error(diff, measure), INFINITY));
    bool may_be_stretched = diff->was_held_up[longer] && (diff->counts_waits || diff->has_ranks);
    return !diff->lacks_sample_counts && !may_be_stretched && error > 0 &&
           larger >= SMALLEST_FACTOR_BEYOND_MACHINE * smaller && larger - smaller > z * error;
}

// A run without samples says only that no function took longer than all of it.
static bool is_beyond_empty_run(const struct diff *diff, const struct diff_measure *measure) {
    for (enum side side = SIDE_OLD; side <= SIDE_NEW; side++) {
        struct diff_measure bounded = *measure;
        bounded.sums[side] = diff->total.sums[side];
        if (!bounded.sums[side].amount.samples && measure->sums[!side].amount.samples &&
            measure->mean[!side] > bounded.sums[side].amount.weight)
            return is_beyond_machine(diff, &bounded);
    }
    return false;
}

// Student's t on the spread between runs. A few runs may agree by luck, so the spread is never
// taken for less than sampling alone would cause.
static bool judge_repeats(const struct diff *diff, struct diff_measure *measure) {
    double deviations = 0, sampling = 0, inverse_counts = 0, runs = 0;
    for (enum side side = SIDE_OLD; side <= SIDE_NEW; side++) {
        const struct run_sums *sums = &measure->sums[side];
        deviations += fmax(0, sums->run_squares - sums->amount.weight * measure->mean[side]);
        if (!diff->lacks_sample_counts)
            sampling += sums->amount.weight_squares * (1 - proportion_of(diff, measure, side));
        inverse_counts += 1.0 / diff->run_count[side];
        runs += diff->run_count[side];
    }
    double error = sqrt(fmax(deviations / (runs - 2), sampling / runs) * inverse_counts);
    double change = fabs(diff_change(measure));
    measure->margin = error * diff->t_limit;
    return change > measure->margin &&
           change >= SMALLEST_CHANGE_OF_REPEATS * fabs(measure->mean[SIDE_OLD]) &&
           (measure == &diff->elapsed ||
            change > error * student_t_limit(allowed_error(diff, measure), runs - 2));
}

void diff_judge(const struct diff *diff, struct diff_measure *measure) {
    for (enum side side = SIDE_OLD; side <= SIDE_NEW; side++)
        measure->mean[side] = measure->sums[side].amount.weight / diff->run_count[side];
    measure->margin = NAN;
    bool is_sure;
    if (diff_has_repeats(diff))
        is_sure = judge_repeats(diff, measure);
    else if (measure == &diff->total)
        is_sure = !diff->counts_waits && is_beyond_machine(diff, measure);
    else
        is_sure = judge_single_runs(diff, measure) ||
                  (measure->margin >= 0 && is_beyond_machine(diff, measure)) ||
                  is_beyond_empty_run(diff, measure);
    measure->verdict = !is_sure                   ? CHANGE_UNCLEAR
                       : diff_change(measure) > 0 ? CHANGE_SLOWER
                                                  : CHANGE_FASTER;
}
