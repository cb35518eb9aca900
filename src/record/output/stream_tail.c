#include "record/output/stream_tail.h"

#include "stream/folder.h"
#include "stream/reader.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/resource.h>

enum { SPARE_DESCRIPTORS = 128 };

static bool has_spare_descriptor(const struct stream_tail *tail) {
    struct rlimit limit;
    return getrlimit(RLIMIT_NOFILE, &limit) == 0 &&
           tail->held_files.count + SPARE_DESCRIPTORS < limit.rlim_cur;
}

static void hold_file(struct stream_tail *tail, const char *path, const char *opened_path) {
    int fd = has_spare_descriptor(tail)
                 ? open(opened_path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC)
                 : -1;
    if (fd >= 0)
        vector_push(&tail->held_files, (struct held_file){string_copy(path), fd});
}

// Whether a held file is the build that ran is decided when it is used.
static void hold_module(struct stream_tail *tail, pid_t pid, const struct module_entry *module) {
    uint64_t identity =
        hash_combine(hash_bytes(module->path, strlen(module->path)), module->fixed.mtime_ns);
    uint32_t ignored;
    if (module->path[0] != '/' || id_map_get(&tail->held_by_identity, identity, &ignored))
        return;
    id_map_set(&tail->held_by_identity, identity, 0);
    // The program itself stays open through /proc after it is deleted, or inside another root.
    SCOPED_FREE char *program = string_format("/proc/%d/exe", pid);
    char target[PATH_MAX] = "";
    bool is_program = readlink(program, target, sizeof target - 1) > 0 &&
                      string_starts_with(target, module->path);
    SCOPED_FREE char *rooted = string_format("/proc/%d/root%s", pid, module->path);
    const char *library = access(rooted, R_OK) == 0 ? rooted : module->path;
    hold_file(tail, module->path, is_program ? program : library);
}

static void tail_jit_files(struct tailed_stream *tailed, const struct stream_header *header,
                           const char *folder, bool is_last) {
    if (!(header->flags & STREAM_HAS_GENERATED_CODE))
        return;
    if (!tailed->jit_files)
        tailed->jit_files = NEW(struct jit_files);
    jit_files_poll(tailed->jit_files, header, folder, is_last);
    if (is_last) {
        jit_files_deinit(tailed->jit_files);
        free(TAKE(tailed->jit_files));
    }
}

static void read_new_entries(struct stream_tail *tail, struct tailed_stream *tailed,
                             const char *folder, const char *name, bool is_last) {
    SCOPED_FREE char *path = path_join(folder, name);
    SCOPED_STREAM_READER stream;
    if (stream_reader_open(&stream, path) != STREAM_OPENED)
        return;
    tailed->pid = stream.header.pid;
    tailed->has_ended = !stream.has_writer || (stream.header.flags & STREAM_HOLDS_NAMES);
    tail_jit_files(tailed, &stream.header, folder, is_last || tailed->has_ended);
    stream.waits_for_writer = stream.has_writer;
    stream.position = MAX(stream.position, tailed->position);
    struct module_entry module;
    for (struct stream_entry entry; stream_reader_next(&stream, &entry);)
        if (entry.kind == ENTRY_MODULE && stream_parse_module(entry.contents, &module))
            hold_module(tail, tailed->pid, &module);
    tailed->position = stream.position;
}

void stream_tail_poll(struct stream_tail *tail, const char *folder, bool is_last) {
    SCOPED_STRING_LIST names = stream_folder_list(folder);
    vector_for_each (name, &names) {
        if (string_equals(*name, RUN_STREAM_NAME))
            continue;
        string_id id = string_pool_intern(&tail->stream_names, *name);
        vector_resize(&tail->streams, MAX(tail->streams.count, id));
        if (!tail->streams.items[id - 1].has_ended)
            read_new_entries(tail, &tail->streams.items[id - 1], folder, *name, is_last);
    }
}

bool stream_tail_has_live_process(const struct stream_tail *tail) {
    vector_for_each (stream, &tail->streams)
        if (stream->pid && !stream->has_ended)
            return true;
    return false;
}

void stream_tail_deinit(struct stream_tail *tail) {
    vector_for_each (file, &tail->held_files) {
        free(file->path);
        close(file->fd);
    }
    string_pool_deinit(&tail->stream_names);
    vector_deinit(&tail->streams);
    id_map_deinit(&tail->held_by_identity);
    vector_deinit(&tail->held_files);
}
