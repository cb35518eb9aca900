/* Tells auger which part of a program is which, and when to sample. For C and C++.
 *
 * There is nothing to link (but -ldl before glibc 2.34). In a program that is not being profiled
 * every call does nothing; with AUGER_DISABLE defined, or off Linux, the calls are compiled away.
 * This file may be copied into any project: MIT licence, like the rest of auger. */
#ifndef AUGER_H
#define AUGER_H

#include <stddef.h>

#if defined(__linux__) && defined(__GNUC__) && !defined(AUGER_DISABLE)
#include <dlfcn.h>
#include <errno.h>
#endif

#ifdef __GNUC__
#define AUGER_FUNCTION_ static __inline__ __attribute__((__unused__))
#else
#define AUGER_FUNCTION_ static inline
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* What the agent exports under the name auger_api_v1. It only ever grows at its end. */
struct auger_api {
    size_t size_bytes;
    void (*pause)(void);
    void (*resume)(void);
    void (*region_begin)(const char *name);
    void (*region_end)(void);
    void (*event_begin)(long number);
    void (*event_end)(void);
};

#if defined(__linux__) && defined(__GNUC__) && !defined(AUGER_DISABLE)

#if defined(__cplusplus) && __cplusplus >= 201103L
#define AUGER_NULL_ nullptr
#else
#define AUGER_NULL_ NULL
#endif
#ifdef __cplusplus
#define AUGER_CAST_(type, value) static_cast<type>(value)
#else
#define AUGER_CAST_(type, value) ((type)(value))
#endif

/* Without the agent, a table of null pointers. */
AUGER_FUNCTION_ const struct auger_api *auger_api_(void) {
    static struct auger_api absent;
    static const struct auger_api *known;
    const struct auger_api *api = __atomic_load_n(&known, __ATOMIC_RELAXED);
    if (__builtin_expect(!api, 0)) {
        int program_errno = errno;
        api = AUGER_CAST_(const struct auger_api *, dlsym(AUGER_NULL_, "auger_api_v1"));
        if (!api) {
            dlerror(); /* the program must not find an error of ours there */
            api = &absent;
        }
        errno = program_errno;
        __atomic_store_n(&known, api, __ATOMIC_RELAXED);
    }
    return api;
}

#define AUGER_CALL_(function, arguments)                                                           \
    do {                                                                                           \
        const struct auger_api *api = auger_api_();                                                \
        if (api->function)                                                                         \
            api->function arguments;                                                               \
    } while (0)

#else
#define AUGER_CALL_(function, arguments) ((void)0)
#endif

/* Sampling stops and starts for every thread and process of the recording. Pauses do not nest. */
AUGER_FUNCTION_ void auger_pause(void) {
    AUGER_CALL_(pause, ());
}

AUGER_FUNCTION_ void auger_resume(void) {
    AUGER_CALL_(resume, ());
}

/* Labels the calling thread's samples until the matching end. Regions nest. The name is copied. */
AUGER_FUNCTION_ void auger_region_begin(const char *name) {
    (void)name;
    AUGER_CALL_(region_begin, (name));
}

AUGER_FUNCTION_ void auger_region_end(void) {
    AUGER_CALL_(region_end, ());
}

/* The same with a number: of an event, a time step, a request. It is independent of regions. */
AUGER_FUNCTION_ void auger_event_begin(long number) {
    (void)number;
    AUGER_CALL_(event_begin, (number));
}

AUGER_FUNCTION_ void auger_event_end(void) {
    AUGER_CALL_(event_end, ());
}

#ifdef __cplusplus
}

/* Scope guards, which must be given a name: auger::region fitting("fit"); */
namespace auger {

class region {
  public:
    explicit region(const char *name) {
        auger_region_begin(name);
    }
    explicit region(char *name) {
        auger_region_begin(name);
    }
    /* For std::string, and whatever else has c_str(). */
    template <class String> explicit region(const String &name) {
        auger_region_begin(name.c_str());
    }
    ~region() {
        auger_region_end();
    }

  private:
    region(const region &);
    region &operator=(const region &);
};

class event {
  public:
    explicit event(long number) {
        auger_event_begin(number);
    }
    ~event() {
        auger_event_end();
    }

  private:
    event(const event &);
    event &operator=(const event &);
};

} /* namespace auger */
#endif

/* AUGER_REGION("fit"); and AUGER_EVENT(n); last to the end of the enclosing block. */
#define AUGER_JOIN_NOW_(a, b) a##b
#define AUGER_JOIN_(a, b) AUGER_JOIN_NOW_(a, b)
#if defined(__cplusplus)
#define AUGER_REGION(name) const ::auger::region AUGER_JOIN_(auger_region_, __LINE__)((name))
#define AUGER_EVENT(number) const ::auger::event AUGER_JOIN_(auger_event_, __LINE__)((number))
#elif defined(__GNUC__)
AUGER_FUNCTION_ void auger_leave_region_(const char *guard) {
    (void)guard;
    auger_region_end();
}

AUGER_FUNCTION_ void auger_leave_event_(const char *guard) {
    (void)guard;
    auger_event_end();
}

#define AUGER_GUARD_(kind, label)                                                                  \
    __attribute__((__cleanup__(auger_leave_##kind##_), __unused__)) const char AUGER_JOIN_(        \
        auger_##kind##_, __LINE__) = (auger_##kind##_begin(label), 0)
#define AUGER_REGION(name) AUGER_GUARD_(region, name)
#define AUGER_EVENT(number) AUGER_GUARD_(event, number)
#endif

#endif
