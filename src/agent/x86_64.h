// What the agent does in assembly. Runs in the signal handler: no lock, no allocation, no exit.
#pragma once

// What the kernel pushes to deliver a signal, with AVX-512 state.
enum { SIGNAL_FRAME_BYTES = 3584 };

// `stack_end` is aligned to 16 bytes.
void call_on_stack(void *argument, void (*function)(void *), void *stack_end);

// Runs the function in a task made by clone(flags), which must include CLONE_VM and CLONE_VFORK.
// Returns its id, or minus the error number.
long call_in_clone(unsigned long flags, void *stack_end, void (*function)(void *), void *argument);

// Where the exported syscall() goes for prctl and seccomp, and until libc's has been found.
__attribute__((used)) long syscall_of_interest(long number, ...);
