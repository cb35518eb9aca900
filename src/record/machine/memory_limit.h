// How much memory this process's control group may use, and whether the kernel kills for it.
#pragma once

#include <stdint.h>

// The least of the machine's memory and the limits of the group and those around it.
int64_t memory_limit_bytes(void);
// How much more may be used, on the machine and in those groups.
int64_t memory_free_bytes(void);
int64_t own_anonymous_bytes(void);
// How many processes have been killed for memory so far: in the group if it keeps a count, else on
// the whole machine.
int64_t memory_kill_count(void);
// The number after `key`, which begins a line of the text; 0 if there is none.
int64_t number_after_key(const char *text, const char *key);
