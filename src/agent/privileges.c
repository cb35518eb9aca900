// Calls after which the process may not reach the result's folder. Its stream is opened first.
#include "agent/thread.h"

static void open_stream_now(void) {
    if (!agent_owns_process())
        return;
    signal_bits mask = change_true_mask(SIG_BLOCK, ALL_SIGNALS);
    agent_open_stream();
    change_true_mask(SIG_SETMASK, mask);
}

EXPORTED int setuid(uid_t user) {
    open_stream_now();
    return real()->setuid(user);
}

EXPORTED int seteuid(uid_t user) {
    open_stream_now();
    return real()->seteuid(user);
}

EXPORTED int setreuid(uid_t real_user, uid_t effective_user) {
    open_stream_now();
    return real()->setreuid(real_user, effective_user);
}

EXPORTED int setresuid(uid_t real_user, uid_t effective_user, uid_t saved_user) {
    open_stream_now();
    return real()->setresuid(real_user, effective_user, saved_user);
}

EXPORTED int chroot(const char *folder) {
    open_stream_now();
    return real()->chroot(folder);
}
