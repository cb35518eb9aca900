// Runs in the signal handler: no lock, no allocation, no exit.
//
// The registers do not say which call has returned. So any that may have had a descriptor is noted,
// and ingest, which knows the function's name, keeps the reads and writes.
#include "agent/sources/files.h"

#include "agent/state/kernel.h"
#include "arch/unwinding.h"
#include "base/safe/short_text.h"
#include "stream/definitions.h"

#include <fcntl.h>

enum { MOST_DESCRIPTORS = 1 << 20, LONGEST_PATH = 1024 };

// 0 if it has no name.
static uint64_t file_of_descriptor(uint64_t fd) {
    char link[48], path[LONGEST_PATH];
    struct short_text text = short_text_over(link, sizeof link);
    short_text_add(&text, "/proc/thread-self/fd/");
    short_text_add_number(&text, fd, 10);
    long length = raw_syscall(SYS_readlinkat, AT_FDCWD, link, path, sizeof path);
    if (length <= 0 || length == sizeof path)
        return 0;
    path[length] = '\0';
    return stream_name_file(&agent.process->stream, path);
}

bool note_file_of_call(struct stream_sample *sample, void *context) {
    struct returned_call call;
    if (!call_has_just_returned(context, &call) || call.result > INT32_MAX)
        return true;
    sample->attributes[ATTRIBUTE_BYTES] = call.result;
    if (call.first_argument < MOST_DESCRIPTORS && !agent.forbids_reading_links)
        sample->attributes[ATTRIBUTE_FILE] = file_of_descriptor(call.first_argument);
    return true;
}
