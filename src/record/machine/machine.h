// What this machine allows, and how busy it is.
#pragma once

#include "base/safe/common.h"

struct clock_support {
    // Held for the whole run: on an idle machine the first event stalls its opener for over 10 ms.
    int perf_fd;        // or -1
    char *timer_reason; // why there will be no perf events, as a clause; or NULL
    bool has_seccomp;
    bool filter_allows_copying; // there is one, and process_vm_readv is not fatal under it
    bool has_virtual_accounting;
};

struct clock_support clock_support_probe(bool wants_perf);
void clock_support_deinit(struct clock_support *support);

// Why perf events cannot be had, as a clause for the caller to free; or NULL.
char *perf_refusal(void);

// Since boot; 0 if unknown.
struct machine_usage {
    int64_t busy_ns;   // all programs' CPU time, and the next
    int64_t stolen_ns; // a core had work, but the hypervisor ran something else
};

struct machine_usage machine_usage_read(void);
// Since boot, of the CPUs that this thread may run on; 0 if unknown.
int64_t usable_cpus_idle_ns(void);
