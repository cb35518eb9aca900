// C++'s operators new and delete. libstdc++'s call malloc and free, and are seen there. tcmalloc
// and jemalloc bring their own, which do not.
#include "agent/memory/next.h"

// The arguments after the first, if any, are an alignment, a size or the tag std::nothrow. Each is
// one word, so one type passes them all on.
typedef void *new_function(size_t size, size_t second, size_t third);
typedef void delete_function(void *address, size_t second, size_t third);

// clang-format off
#define EACH_NEW(X) \
    X(_Znwm, false) X(_ZnwmRKSt9nothrow_t, false) X(_Znam, false) X(_ZnamRKSt9nothrow_t, false) \
    X(_ZnwmSt11align_val_t, true) X(_ZnwmSt11align_val_tRKSt9nothrow_t, true) \
    X(_ZnamSt11align_val_t, true) X(_ZnamSt11align_val_tRKSt9nothrow_t, true)
#define EACH_DELETE(X) \
    X(_ZdlPv) X(_ZdlPvm) X(_ZdlPvRKSt9nothrow_t) X(_ZdlPvSt11align_val_t) \
    X(_ZdlPvmSt11align_val_t) X(_ZdlPvSt11align_val_tRKSt9nothrow_t) \
    X(_ZdaPv) X(_ZdaPvm) X(_ZdaPvRKSt9nothrow_t) X(_ZdaPvSt11align_val_t) \
    X(_ZdaPvmSt11align_val_t) X(_ZdaPvSt11align_val_tRKSt9nothrow_t)
// clang-format on

enum operator_kind {
    OPERATOR_UNRESOLVED,
    // Under Python the C++ runtime is among an extension's own libraries, and may be unloaded.
    OPERATOR_NOT_GLOBAL,
    OPERATOR_OF_RUNTIME,
    OPERATOR_OF_ALLOCATOR,
};

struct next_operator {
    const char *name;
    void *function;
    _Atomic enum operator_kind kind;
};

static __attribute__((noinline)) enum operator_kind resolve(struct next_operator *next) {
    next->function = dlsym(RTLD_NEXT, next->name);
    if (!next->function)
        dlerror();
    enum operator_kind kind = !next->function                     ? OPERATOR_NOT_GLOBAL
                              : is_allocator_code(next->function) ? OPERATOR_OF_ALLOCATOR
                                                                  : OPERATOR_OF_RUNTIME;
    next->kind = kind;
    return kind;
}

static inline enum operator_kind kind_of(struct next_operator *next) {
    enum operator_kind kind = next->kind;
    return LIKELY(kind) ? kind : resolve(next);
}

// Only the runtime can call the new-handler, and throw.
static new_function *runtime_function(const char *name, const void *caller) {
    Dl_info module;
    const char *libraries[] = {dladdr(caller, &module) ? module.dli_fname : NULL, "libstdc++.so.6",
                               "libc++.so.1"};
    void *function = NULL;
    for (size_t i = 0; i < ARRAY_COUNT(libraries) && !function; i++) {
        void *library = libraries[i] ? dlopen(libraries[i], RTLD_LAZY | RTLD_NOLOAD) : NULL;
        function = library ? dlsym(library, name) : NULL;
    }
    return function;
}

static ALWAYS_INLINE void *allocate(struct next_operator *next, bool is_aligned, size_t size,
                                    size_t second, size_t third) {
    enum operator_kind kind = kind_of(next);
    new_function *function = next->function;
    if (kind == OPERATOR_NOT_GLOBAL) {
        void *address = is_aligned ? memalign(second, MAX(size, 1)) : malloc(MAX(size, 1));
        function = address ? NULL : runtime_function(next->name, __builtin_return_address(0));
        if (!function)
            return address;
    }
    if (kind != OPERATOR_OF_ALLOCATOR)
        return function(size, second, third);
    // Some of an allocator's forms go through another wrapper, which has then counted the block.
    int64_t bytes_left = allocation_sampler.bytes_left;
    void *address = function(size, second, third);
    bool is_counted = allocation_sampler.bytes_left != bytes_left ||
                      (size >= LARGE_BLOCK_BYTES && blocks_may_hold(address) &&
                       blocks_seem_to_hold((uintptr_t)address));
    return !is_counted && allocation_is_due(size)
               ? allocation_sample(address, size, ALLOCATOR_MALLOC)
               : address;
}

static inline void release(struct next_operator *next, void *address, size_t second, size_t third) {
    enum operator_kind kind = kind_of(next);
    if (kind == OPERATOR_OF_ALLOCATOR)
        allocation_forget(address, NULL);
    if (kind == OPERATOR_NOT_GLOBAL)
        free(address);
    else
        ((delete_function *)next->function)(address, second, third);
}

#define DEFINE_NEW(name, is_aligned)                                                               \
    new_function name;                                                                             \
    EXPORTED void *name(size_t size, size_t second, size_t third) {                                \
        static struct next_operator next = {#name};                                                \
        return allocate(&next, is_aligned, size, second, third);                                   \
    }
EACH_NEW(DEFINE_NEW)

#define DEFINE_DELETE(name)                                                                        \
    delete_function name;                                                                          \
    EXPORTED void name(void *address, size_t second, size_t third) {                               \
        static struct next_operator next = {#name};                                                \
        release(&next, address, second, third);                                                    \
    }
EACH_DELETE(DEFINE_DELETE)
