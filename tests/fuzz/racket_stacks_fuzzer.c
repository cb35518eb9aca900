// Reads the input as the file that bindings/racket writes, and asks it for a few stacks.
#include "base/file.h"
#include "ingest/stitch/racket_stacks.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    SCOPED_FREE char *path =
        string_format("%s/racket-%d.txt", getenv("TMPDIR") ?: "/tmp", getpid());
    SCOPED_ERROR struct error *error = replace_file(path, bytes, size);
    if (error)
        abort();
    SCOPED_PROFILE *profile = profile_create();
    SCOPED(racket_stacks_deinit) struct racket_stacks stacks = {0};
    racket_stacks_read(&stacks, profile, path, getpid());
    unlink(path);
    node_id native = profile_marker_under(profile, ROOT_NODE, MARKER_GENERATED);
    vector_for_each (step, &stacks.steps)
        racket_stacks_graft(&stacks, step->until_ns + (int64_t)size - 50, native);
    return 0;
}
