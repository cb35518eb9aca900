// Runs in the signal handler: no lock, no allocation, no exit.
#include "stream/writer.h"

#include "arch/pages.h"
#include "base/safe/short_text.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/futex.h>
#include <string.h>
#include <sys/file.h>
#include <sys/resource.h>

#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23
#endif

_Static_assert(sizeof(struct stream_header) == 120, "the header is part of the format");

// Growing a file past the limit would raise SIGXFSZ.
static uint64_t largest_allowed_bytes(void) {
    struct rlimit limit = {.rlim_cur = RLIM_INFINITY};
    raw_syscall(SYS_getrlimit, RLIMIT_FSIZE, &limit);
    return page_start(MIN(limit.rlim_cur, stream_mapping_bytes(STREAM_MAPPING_COUNT - 1)));
}

// A store that the disk cannot back is SIGBUS, so the kernel is asked to make the first one.
static int back_pages(uint8_t *start, size_t size) {
    long result = raw_syscall(SYS_madvise, start, size, MADV_POPULATE_WRITE);
    // Before Linux 5.14: an atomic "or 0", which cannot disturb a thread that got there first.
    for (size_t done = 0; result == -EINVAL && done < size; done += page_bytes()) {
        long woken = raw_syscall(SYS_futex, start + done, FUTEX_WAKE_OP_PRIVATE, 0, 0, start + done,
                                 FUTEX_OP(FUTEX_OP_OR, 0, FUTEX_OP_CMP_EQ, 0));
        if (woken < 0 || done + page_bytes() == size)
            result = MIN(woken, 0);
    }
    return result == -EFAULT ? ENOSPC : (int)-result;
}

static uint8_t *mapping_up_to(struct stream_writer *writer, uint64_t end) {
    size_t level = 0;
    while (stream_mapping_bytes(level) < end)
        level++;
    uint8_t *mapping = writer->mappings[level];
    if (mapping)
        return mapping;
    // With an old size of 0, mremap maps the same file again.
    uint8_t *made = mapping_or_null(raw_syscall(SYS_mremap, writer->mappings[0], 0,
                                                stream_mapping_bytes(level), MREMAP_MAYMOVE));
    if (!made || atomic_compare_exchange_strong(&writer->mappings[level], &mapping, made))
        return made;
    unmap_pages(made, stream_mapping_bytes(level));
    return mapping;
}

// Returns 0 or an error number.
static int make_room(struct stream_writer *writer, uint64_t end, uint8_t **mapping) {
    if (end > writer->limit_bytes)
        return EFBIG;
    *mapping = mapping_up_to(writer, end);
    if (!*mapping)
        return ENOMEM;
    uint64_t backed = writer->backed_bytes, wanted = align_up(end, page_bytes());
    int error = wanted > backed ? back_pages(*mapping + backed, wanted - backed) : 0;
    while (!error && wanted > backed &&
           !atomic_compare_exchange_weak(&writer->backed_bytes, &backed, wanted))
        continue;
    return error;
}

static int map_new_file(struct stream_writer *writer, long fd) {
    long result = raw_syscall(SYS_ftruncate, fd, writer->limit_bytes);
    if (result < 0)
        return (int)-result;
    result = raw_syscall(SYS_mmap, NULL, stream_mapping_bytes(0), PROT_READ | PROT_WRITE,
                         MAP_SHARED, fd, 0);
    uint8_t *mapping = mapping_or_null(result);
    writer->mappings[0] = mapping;
    if (!mapping)
        return (int)-result;
    // Later mappings inherit both. Read-ahead would fill the page cache with zeros.
    raw_syscall(SYS_madvise, mapping, stream_mapping_bytes(0), MADV_DONTFORK);
    raw_syscall(SYS_madvise, mapping, stream_mapping_bytes(0), MADV_RANDOM);
    return make_room(writer, sizeof *writer->header, &mapping);
}

int stream_writer_open(struct stream_writer *writer, const char *path,
                       const struct stream_header *header) {
    *writer = (struct stream_writer){.limit_bytes = largest_allowed_bytes()};
    if (!writer->limit_bytes)
        return EFBIG;
    long fd = raw_syscall(SYS_openat, AT_FDCWD, path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
    if (fd < 0)
        return (int)-fd;
    raw_syscall(SYS_fchmod, fd, 0644); // whatever the program's umask, `record` must read it
    bool is_locked = raw_syscall(SYS_flock, fd, LOCK_SH | LOCK_NB) == 0;
    int error = map_new_file(writer, fd);
    raw_syscall(SYS_close, fd);
    if (error) {
        stream_writer_close(writer);
        raw_syscall(SYS_unlinkat, AT_FDCWD, path, 0);
        return error;
    }
    struct stream_header *stored = (struct stream_header *)writer->mappings[0];
    *stored = *header;
    stored->flags |= is_locked ? 0 : STREAM_IS_UNLOCKED;
    stored->version = STREAM_VERSION;
    stored->page_bytes = page_bytes();
    stored->architecture = ELF_ARCHITECTURE;
    stored->used_bytes = stored->header_bytes = sizeof *stored;
    atomic_thread_fence(memory_order_release);
    memcpy(stored->magic, STREAM_MAGIC, sizeof stored->magic);
    __atomic_store_n(&writer->header, stored, __ATOMIC_RELEASE);
    return 0;
}

int stream_writer_open_in(struct stream_writer *writer, const char *folder,
                          const struct stream_header *header) {
    char buffer[PATH_MAX];
    struct short_text path = short_text_over(buffer, sizeof buffer);
    short_text_add(&path, folder);
    short_text_add_char(&path, '/');
    short_text_add_number(&path, header->pid, 10);
    short_text_add_char(&path, '-');
    short_text_add_number(&path, header->start_ns, 16);
    short_text_add(&path, STREAM_SUFFIX);
    return path.overflowed ? ENAMETOOLONG : stream_writer_open(writer, buffer, header);
}

void stream_writer_close(struct stream_writer *writer) {
    for (size_t level = 0; level < STREAM_MAPPING_COUNT; level++)
        unmap_pages(writer->mappings[level], stream_mapping_bytes(level));
    *writer = (struct stream_writer){0};
}

// Another thread may just have opened it, and its limit must not be read from before then.
static struct stream_header *header_if_open(struct stream_writer *writer) {
    return __atomic_load_n(&writer->header, __ATOMIC_ACQUIRE);
}

void *stream_claim(struct stream_writer *writer, size_t size) {
    struct stream_header *header = header_if_open(writer);
    if (!header || header->stop_errno)
        return NULL;
    size = align_up(sizeof(struct stream_entry_header) + size, STREAM_ALIGNMENT);
    uint64_t start = __atomic_load_n(&header->used_bytes, __ATOMIC_RELAXED);
    uint8_t *mapping;
    do {
        int error = make_room(writer, start + size, &mapping);
        if (error) {
            header->stop_errno = error;
            return NULL;
        }
    } while (!__atomic_compare_exchange_n(&header->used_bytes, &start, start + size, false,
                                          __ATOMIC_RELAXED, __ATOMIC_RELAXED));
    struct stream_entry_header *entry = (struct stream_entry_header *)(mapping + start);
    *entry = (struct stream_entry_header){.size_bytes = size, .mark = STREAM_ENTRY_MARK};
    atomic_thread_fence(memory_order_release);
    return entry + 1;
}

void stream_commit(void *contents, enum stream_entry_kind kind) {
    __atomic_store_n(&((struct stream_entry_header *)contents)[-1].kind, kind, __ATOMIC_RELEASE);
}

void stream_reserve(struct stream_writer *writer, size_t size) {
    uint8_t *mapping;
    if (header_if_open(writer))
        make_room(writer, writer->header->used_bytes + size, &mapping);
}
