// Whether auger may read another process, and if not, why not and what to do.
#pragma once

#include "base/error.h"

#include <sys/types.h>

enum { YAMA_DESCENDANTS = 1, YAMA_ADMINISTRATORS = 2, YAMA_NOBODY = 3 };

// kernel.yama.ptrace_scope; 0 without Yama.
int yama_scope(void);
bool has_ptrace_capability(void);

// Whether ptrace and process_vm_readv work at all here, tried on a child of auger's own.
bool can_trace_own_child(void);

// What stands between auger and a process that it could not read.
struct refusal_facts {
    bool is_another_users;
    bool is_privileged; // setuid, or it has made itself undumpable
    pid_t tracer;       // or 0
    int yama_scope;
    bool is_capable; // auger has CAP_SYS_PTRACE
    bool has_seccomp;
};

struct refusal_facts refusal_facts_of(pid_t pid);
// "why: what to do", for the caller to free.
char *refusal_explain(struct refusal_facts facts);

// Disturbs nothing. `needs_stops` is false for one who can do without the running threads.
MUST_CHECK struct error *check_readable(pid_t pid, bool needs_stops);
