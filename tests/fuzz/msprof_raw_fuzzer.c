// The input is the records of a raw profile, cut into its data files. The folder around them, which
// AUGER_FUZZ_FOLDER names, is one that tests/tools/generate_msprof.py made.
#include "base/file.h"
#include "formats/msprof_raw/read.h"
#include "formats/read/msprof/msprof.h"
#include "formats/write/msprof/exports.h"

#define FILE_SEPARATOR "NEXTFILE"

static const char *const data_files[] = {
    "host/data/unaging.additional.hash_dic.slice_0",
    "host/data/unaging.additional.type_info_dic.slice_0",
    "host/data/aging.api_event.data.slice_0",
    "host/data/aging.compact.task_track.slice_0",
    "host/data/aging.compact.node_basic_info.slice_0",
    "host/data/aging.compact.memcpy_info.slice_0",
    "host/data/aging.compact.hccl_op_info.slice_0",
    "host/data/aging.additional.hccl_info.slice_0",
    "host/data/aging.additional.tensor_info.slice_0",
    "device_0/data/stars_soc.data.0.slice_0",
    "device_0/data/stars_soc.data.0.slice_1",
};

static void write_exports(const char *folder) {
    SCOPED_CAPTURE capture = {.wants_tensors = true};
    SCOPED_ERROR struct error *error = capture_read(folder, &capture);
    if (error)
        return;
    FILE *out = tmpfile();
    error = msprof_write_database(&capture, NULL, fileno(out));
    msprof_write_timeline(&capture, out);
    for (const struct msprof_summary *table = msprof_summaries; table->name; table++)
        table->write(&capture, out);
    fclose(out);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    const char *folder = getenv("AUGER_FUZZ_FOLDER");
    for (size_t i = 0; i < ARRAY_COUNT(data_files); i++) {
        const uint8_t *end =
            size ? memmem(bytes, size, FILE_SEPARATOR, strlen(FILE_SEPARATOR)) : NULL;
        size_t length = end ? (size_t)(end - bytes) : size;
        SCOPED_FREE char *path = path_join(folder, data_files[i]);
        FILE *file = fopen(path, "w");
        fwrite(bytes, 1, length, file);
        fclose(file);
        length += end ? strlen(FILE_SEPARATOR) : 0;
        bytes += length;
        size -= length;
    }
    SCOPED_PROFILE *profile = NULL;
    error_destroy(msprof_read_folder(folder, &profile));
    write_exports(folder);
    return 0;
}
