// Annotated for VTune, with Intel's own headers and static library.
#include "burn.h"

#include <ittnotify.h>
#include <jitprofiling.h>

#include <cassert>
#include <cstring>
#include <sys/mman.h>

DEFINE_BURNER(unseen)

static void run_generated_code() {
    // mov rax, 300000000; again: dec rax; jnz again; ret
    static const unsigned char code[] = {0x48, 0xc7, 0xc0, 0x00, 0xa3, 0xe1, 0x11,
                                         0x48, 0xff, 0xc8, 0x75, 0xfb, 0xc3};
    void *page =
        mmap(nullptr, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(page, code, sizeof code);
    iJIT_Method_Load method = {};
    method.method_id = iJIT_GetNewMethodID();
    method.method_name = const_cast<char *>("generated_loop");
    method.method_load_address = page;
    method.method_size = sizeof code;
    if (iJIT_IsProfilingActive() == iJIT_SAMPLING_ON)
        iJIT_NotifyEvent(iJVM_EVENT_TYPE_METHOD_LOAD_FINISHED, &method);
    reinterpret_cast<void (*)()>(page)();
}

int main() {
    // These two are made before the collector is loaded, and the others by it.
    __itt_domain *early = __itt_domain_create("early");
    __itt_string_handle *outer = __itt_string_handle_create("outer");
    unseen(50);
    __itt_resume();
    __itt_thread_set_name("a name longer than the kernel's");
    __itt_domain *domain = __itt_domain_create("late");
    __itt_domain *again = __itt_domain_create("late");
    assert(domain == again);
    for (int frame = 0; frame < 3; frame++) {
        __itt_frame_begin_v3(domain, nullptr);
        __itt_task_begin(early, __itt_null, __itt_null, outer);
        __itt_task_begin(domain, __itt_null, __itt_null, __itt_string_handle_create("inner"));
        burn(frame == 1 ? 150 : 25);
        __itt_task_end(domain);
        __itt_task_end(early);
        __itt_frame_end_v3(domain, nullptr);
    }
    run_generated_code();
    __itt_pause();
    unseen(50);
    __itt_detach();
    __itt_resume();
    unseen(50);
}
