// How many threads were doing something, at each moment of a run.
//
//     struct occupancy reading = occupancy_create(end_ns);
//     occupancy_add(&reading, start_ns, end_ns);   // for each stretch
//     occupancy_finish(&reading);                  // then read `levels`
#pragma once

#include "base/scope.h"
#include "profile/model/samples.h"

struct occupancy {
    double slice_ns;
    size_t slice_count;
    double *levels; // by slice: the mean number of threads in it
};

// Those made for the same `end_ns` have the same slices.
struct occupancy occupancy_create(int64_t end_ns);
void occupancy_deinit(struct occupancy *occupancy);

void occupancy_add(struct occupancy *occupancy, double start_ns, double end_ns);
void occupancy_finish(struct occupancy *occupancy);

// Turns finished levels into their running sum, which occupancy_mean() needs.
void occupancy_accumulate(struct occupancy *occupancy);
// The mean level over the time that a sample stands for: its weight, up to its time.
double occupancy_mean(const struct occupancy *accumulated, const struct sample *sample);
