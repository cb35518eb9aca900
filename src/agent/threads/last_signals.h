// Once the clocks have stopped, another thread may still have one of their signals to take.
#pragma once

// Returns when no other thread is in the handler or about to be, or after a second. It reads /proc.
void threads_await_last_signals(void);
