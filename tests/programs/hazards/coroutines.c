/* Eight makecontext coroutines on heap stacks, switched 40,000 times. The stack
 * pointer is outside the thread's stack, so profilers that check bounds drop the
 * stack, and those that do not run off its end or trip over a switch. */
#include "stress.h"
#include <ucontext.h>

enum { COROUTINES = 8, TURNS = 2500, STACK_SIZE = 64 * 1024 };
static ucontext_t scheduler, context[COROUTINES];
static int turns[COROUTINES];

NOINLINE void hot_spot(void) {
    spin(30);
}

static NOINLINE void coroutine_main(int id) {
    while (turns[id] < TURNS) {
        hot_spot();
        turns[id]++;
        CHECK(swapcontext(&context[id], &scheduler) == 0);
    }
}

static NOINLINE void create(int id) {
    ucontext_t *c = &context[id];

    CHECK(getcontext(c) == 0);
    CHECK((c->uc_stack.ss_sp = malloc(STACK_SIZE)));
    c->uc_stack.ss_size = STACK_SIZE;
    c->uc_link = &scheduler;
    makecontext(c, (void (*)(void))coroutine_main, 1, id);
}

static NOINLINE void resume(int id) {
    CHECK(swapcontext(&scheduler, &context[id]) == 0);
}

int main(void) {
    for (int id = 0; id < COROUTINES; id++)
        create(id);
    for (int i = 0; i < COROUTINES * (TURNS + 1); i++)
        resume(i % COROUTINES);
    for (int id = 0; id < COROUTINES; id++)
        CHECK(turns[id] == TURNS);
    return ok();
}
