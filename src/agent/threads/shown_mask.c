// Runs in the signal handler: no lock, no allocation, no exit.
#include "agent/threads/shown_mask.h"

bool masks_program_blocks(const struct shown_mask *shown, signal_bits true_mask) {
    return shown->blocks && (true_mask & shown->companions) == shown->companions;
}

signal_bits masks_adopt(struct thread *thread, signal_bits inherited) {
    thread->mask.blocks |= (inherited & SAMPLING_BIT) != 0;
    thread->mask.companions = inherited & ~NEVER_BLOCKED;
    return inherited & ~SAMPLING_BIT;
}

bool masks_hold_if_blocked(ucontext_t *context) {
    struct thread *thread = this_thread;
    if (!thread || !masks_program_blocks(&thread->mask, *bits_of(&context->uc_sigmask)))
        return false;
    *bits_of(&context->uc_sigmask) |= SAMPLING_BIT;
    if (agent_owns_process()) {
        clocks_stop(&thread->clocks); // or signalfd would hand ours to the program
        thread->mask.is_holding = true;
    }
    return true;
}

bool masks_begin_inheritance(void) {
    struct thread *thread = this_thread;
    if (!thread || !thread->mask.blocks ||
        !masks_program_blocks(&thread->mask, change_true_mask(SIG_BLOCK, 0)))
        return false;
    return !(change_true_mask(SIG_BLOCK, SAMPLING_BIT) & SAMPLING_BIT);
}

void masks_end_inheritance(bool began) {
    if (began)
        change_true_mask(SIG_UNBLOCK, SAMPLING_BIT);
}
