// Stands for the user's program in the manual's examples. Given until-input-ends, it keeps running.
#include <auger.h>

#include <poll.h>
#include <string.h>
#include <time.h>

__attribute__((noinline)) static void solve(const char *region, long event) {
    AUGER_EVENT(event);
    AUGER_REGION(region);
    for (clock_t end = clock() + CLOCKS_PER_SEC / 100; clock() < end;)
        for (volatile int i = 0; i < 50000; i++)
            continue;
}

int main(int count, char **words) {
#ifdef _OPENMP
#pragma omp parallel for
#endif
    for (long event = 0; event < 12; event++)
        solve(event % 2 ? "TrackFit" : "CaloCluster", event);
    if (count > 1 && strcmp(words[1], "until-input-ends") == 0)
        while (poll(&(struct pollfd){.events = POLLIN}, 1, 100) == 0)
            solve("TrackFit", 0);
    return 0;
}
