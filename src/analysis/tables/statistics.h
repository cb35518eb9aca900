// Sampling error. docs/reference/statistics.md has the reasoning and the limits.
#pragma once

#include "analysis/select/selection.h"

#define Z_95 1.959963984540054

// Percentages of a selection's total, with a 95 % interval. NAN where unknown.
struct share {
    double pct, low, high;
};

// The Wilson interval of a proportion from 0 to 1 among `count` samples.
struct share wilson_share(double proportion, double count);
struct share share_of(const struct selection *selection, struct amount part);
// The farther end of the interval from the share, in points; NAN if there is no interval.
double share_margin(struct share share);

// (Σw)² / Σw² of the samples kept; NAN if the true number of samples is unknown.
double effective_sample_count(const struct selection *selection);

// The same for one part's share. It is lower if the part is made of heavier samples than the rest,
// as kernel ticks are.
double effective_count_for_part(struct amount whole, struct amount part);

// How many times longer a run would have to be for the gap between two parts that share no sample
// to stand clear of sampling error. At most 1 if it already does; NAN if there are no intervals.
double run_factor_to_rank(const struct selection *selection, struct amount a, struct amount b);
// The same for no share to be more than `margin_points` off.
double run_factor_for_margin(const struct selection *selection, double margin_points);

// The value that Student's t exceeds, on either side, with this probability.
double student_t_limit(double probability, double degrees_of_freedom);
