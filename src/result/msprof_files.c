#include "result/msprof_files.h"

#include "base/file.h"
#include "formats/msprof_raw/read.h"
#include "formats/read/msprof/msprof.h"
#include "formats/write/msprof/exports.h"
#include "profile/store/database.h"
#include "profile/store/sqlite_file.h"
#include "result/reparse.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <sys/stat.h>
#include <time.h>

#define OUTPUT_FOLDER "mindstudio_profiler_output"

static bool has_capture(const char *folder) {
    SCOPED_FREE char *data = path_join(folder, "host/data");
    return is_folder(data);
}

void msprof_find_captures(const char *folder, member_list *captures) {
    if (has_capture(folder)) {
        char *path = string_copy(folder);
        vector_push(captures, (struct member){path, path_base_name(path), MEMBER_MSPROF});
        return;
    }
    cluster_find_members(folder, captures);
    size_t kept = 0;
    vector_for_each (member, captures) {
        if (has_capture(member->path))
            captures->items[kept++] = *member;
        else
            free(member->path);
    }
    captures->count = kept;
}

// Written under a hidden name, so that nobody meets half of it.
struct new_file {
    char *path;
    FILE *file;
};

static void new_file_deinit(struct new_file *file) {
    if (file->file) {
        fclose(file->file);
        unlink(file->path);
    }
    free(file->path);
}

#define SCOPED_NEW_FILE SCOPED(new_file_deinit) struct new_file

static struct error *cannot_write(const char *folder) {
    return error_create("cannot write in %s (%s): check its permissions and the free space", folder,
                        strerror(errno));
}

static struct error *new_file_open(const char *folder, struct new_file *file) {
    mkdir(folder, 0777);
    file->path = string_format("%s/.auger-%d.part", folder, getpid());
    file->file = fopen(file->path, "w+xe");
    return file->file ? NULL : cannot_write(folder);
}

// False, with errno set, on failure; EEXIST if the name is taken.
static bool new_file_keep(const struct new_file *file, const char *path) {
    if (fflush(file->file) != 0 || ferror(file->file) || link(file->path, path) != 0)
        return false;
    print_warning("wrote %s", path);
    return true;
}

// As NAME_YYYYmmddHHMMSS.EXTENSION, or with the next second that is free.
static struct error *keep_with_time(const struct new_file *file, const char *folder,
                                    const char *name, const char *extension, time_t moment) {
    for (;; moment++) {
        char digits[32];
        strftime(digits, sizeof digits, "%Y%m%d%H%M%S", localtime_r(&moment, &(struct tm){0}));
        SCOPED_FREE char *path = string_format("%s/%s_%s.%s", folder, name, digits, extension);
        if (new_file_keep(file, path))
            return NULL;
        if (errno != EEXIST)
            return cannot_write(folder);
    }
}

static char *find_database(const char *folder) {
    SCOPED_DIR DIR *directory = opendir(folder);
    for (struct dirent *entry; directory && (entry = readdir(directory));)
        if (fnmatch("msprof_[0-9]*.db", entry->d_name, 0) == 0)
            return path_join(folder, entry->d_name);
    return NULL;
}

static struct error *write_summaries(const struct capture *capture, const char *folder,
                                     time_t now) {
    for (const struct msprof_summary *table = msprof_summaries; table->name; table++) {
        SCOPED_NEW_FILE file = {0};
        TRY(new_file_open(folder, &file));
        if (table->write(capture, file.file))
            TRY(keep_with_time(&file, folder, table->name, "csv", now));
    }
    return NULL;
}

struct error *msprof_export(const char *folder, enum msprof_export kind) {
    SCOPED_FREE char *database = find_database(folder);
    if (database && kind == MSPROF_DATABASE) {
        print_warning("%s is there already, and stays as it is", database);
        return NULL;
    }
    SCOPED_CAPTURE capture = {.wants_tensors = true};
    TRY(capture_read(folder, &capture));
    SCOPED_FREE char *losses = capture_describe_losses(&capture, folder);
    if (losses)
        print_warning("%s", losses);
    time_t now = time(NULL);
    if (!database) {
        SCOPED_NEW_FILE file = {0};
        TRY(new_file_open(folder, &file));
        TRY(msprof_write_database(&capture, losses, fileno(file.file)));
        TRY(keep_with_time(&file, folder, "msprof", "db", now));
    }
    SCOPED_FREE char *outputs = path_join(folder, OUTPUT_FOLDER);
    if (kind != MSPROF_TIMELINE)
        return kind == MSPROF_SUMMARY ? write_summaries(&capture, outputs, now) : NULL;
    SCOPED_NEW_FILE file = {0};
    TRY(new_file_open(outputs, &file));
    msprof_write_timeline(&capture, file.file);
    return keep_with_time(&file, outputs, "msprof", "json", now);
}

static bool is_there_already(const char *path) {
    bool is_there = access(path, F_OK) == 0;
    if (is_there)
        print_warning("%s is there already, and stays as it is", path);
    return is_there;
}

static void print_notes(const struct profile *profile) {
    vector_for_each (note, &profile->notes)
        print_warning("%s", profile_string(profile, note->message));
}

struct error *msprof_import(const char *folder) {
    SCOPED_FREE char *path = result_database_path(folder);
    if (is_there_already(path))
        return NULL;
    SCOPED_PROFILE *profile = NULL;
    TRY(msprof_read_folder(folder, &profile));
    print_notes(profile);
    TRY(database_save(profile, path));
    print_warning("wrote %s", path);
    return NULL;
}

static struct error *write_rank_table(const char *folder, const member_list *captures) {
    SCOPED_FREE char *tables = path_join(folder, "sqlite");
    SCOPED_FREE char *path = path_join(tables, "cluster_rank.db");
    if (is_there_already(path))
        return NULL;
    SCOPED_NEW_FILE file = {0};
    TRY(new_file_open(tables, &file));
    SCOPED_TEXT sql = {0};
    text_append(&sql, "CREATE TABLE ClusterRank (job_info TEXT, device_id INTEGER, "
                      "collection_time TEXT, rank_id INTEGER, dir_name TEXT);");
    vector_for_each (member, captures) {
        SCOPED_CAPTURE capture = {0};
        SCOPED_ERROR struct error *error = capture_describe(member->path, &capture);
        for (size_t i = 0; !error && i < capture.devices.count; i++) {
            char *row =
                sqlite3_mprintf("INSERT INTO ClusterRank VALUES ('NA', %d, '%lld', %d, %Q);",
                                capture.devices.items[i], (long long)(capture.start_ns / NS_PER_US),
                                capture.rank, member->name);
            text_append(&sql, row);
            sqlite3_free(row);
        }
    }
    SCOPED_SQLITE *database = sqlite_open_descriptor(fileno(file.file), true);
    if (sqlite3_exec(database, sql.bytes, NULL, NULL, NULL) != SQLITE_OK ||
        !new_file_keep(&file, path))
        return cannot_write(tables);
    return NULL;
}

struct error *msprof_import_cluster(const char *folder, const member_list *captures,
                                    const struct result_options *options) {
    SCOPED_FREE char *path = result_database_path(folder);
    if (!is_there_already(path)) {
        SCOPED_PROFILE *merged = NULL;
        TRY(result_parse_and_merge(folder, captures, options, &merged));
        print_notes(merged);
        print_warning("wrote %s", path);
    }
    return write_rank_table(folder, captures);
}
