// Generates two functions with large frames and no frame pointer, one calling the other, and hands
// their unwind rules to the C++ runtime, as LLVM does.
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

void __register_frame(void *section);

// The rules are at 64: a CIE, one FDE for each function, and an end mark.
static const char image[] =
    "\x48\x81\xec\x08\x10\0\0" // 0:  sub $0x1008, %rsp
    "\xe8\x08\0\0\0"           // 7:  call 20
    "\x48\x81\xc4\x08\x10\0\0" // 12: add $0x1008, %rsp
    "\xc3"                     // 19: ret
    "\x48\x81\xec\x08\x10\0\0" // 20: sub $0x1008, %rsp
    "\x48\xff\xcf\x75\xfb"     // 27: dec %rdi; jnz 27
    "\x48\x81\xc4\x08\x10\0\0" // 32: add $0x1008, %rsp
    "\xc3"                     // 39: ret
    "........................"
    "\x14\0\0\0\0\0\0\0\x01zR\0\x01\x78\x10\x01\x1b\x0c\x07\x08\x90\x01\0\0"
    "\x14\0\0\0\x1c\0\0\0\xa0\xff\xff\xff\x14\0\0\0\0\x47\x0e\x90\x20\x4c\x0e\x08"
    "\x14\0\0\0\x34\0\0\0\x9c\xff\xff\xff\x14\0\0\0\0\x47\x0e\x90\x20\x4c\x0e\x08"
    "\0\0\0";

__attribute__((noinline)) static void hot_spot(void (*generated)(long)) {
    generated(1000000000);
    puts("ok");
}

int main(void) {
    char *code = mmap(NULL, sizeof image, PROT_READ | PROT_WRITE | PROT_EXEC,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(code, image, sizeof image);
    __register_frame(code + 64);
    hot_spot((void (*)(long))code);
    return 0;
}
