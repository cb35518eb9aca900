// Finding the results below a folder, and telling when one has changed.
#include "result/cluster.h"

#include "base/file.h"
#include "formats/formats.h"
#include "formats/read/msprof/msprof.h"
#include "profile/store/database.h"

#include <fcntl.h>
#include <sys/stat.h>

// Deep enough for job/node/rank/PROF_*, and no search of a whole home folder.
enum { MAX_DEPTH = 4 };

void member_list_deinit(member_list *members) {
    vector_for_each (member, members)
        free(member->path);
    vector_deinit(members);
}

static int32_t rank_in_name(const char *name) {
    const char *digits = name + strlen("rank-");
    if (!string_starts_with(name, "rank-") || !*digits || digits[strspn(digits, "0123456789")] ||
        strlen(digits) > 9)
        return NO_RANK;
    return (int32_t)strtol(digits, NULL, 10);
}

int32_t member_named_rank(const struct member *member) {
    return rank_in_name(path_base_name(member->path));
}

static bool are_several_databases(const string_list *files) {
    return files->count > 1 && string_ends_with(files->items[0], ".db");
}

bool is_single_msprof_folder(const char *folder) {
    SCOPED_STRING_LIST files = {0};
    return msprof_list_folder(folder, &files) && !are_several_databases(&files);
}

struct member_search {
    member_list *members;
    size_t prefix_length;
    struct id_map visited; // links may lead to one folder twice
};

static void add_member(struct member_search *search, const char *path, enum member_kind kind) {
    char *copy = string_copy(path);
    vector_push(search->members, (struct member){copy, copy + search->prefix_length, kind});
}

static bool is_first_visit(struct member_search *search, const char *path) {
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISDIR(status.st_mode))
        return false;
    uint64_t key = hash_combine(hash_u64(status.st_dev), status.st_ino);
    uint32_t unused;
    if (id_map_get(&search->visited, key, &unused))
        return false;
    id_map_set(&search->visited, key, 0);
    return true;
}

// Returns whether the folder is msprof's.
static bool add_msprof_members(struct member_search *search, const char *folder) {
    SCOPED_STRING_LIST files = {0};
    if (!msprof_list_folder(folder, &files))
        return false;
    if (!are_several_databases(&files))
        add_member(search, folder, MEMBER_MSPROF);
    else
        vector_for_each (file, &files)
            add_member(search, *file, MEMBER_MSPROF_FILE);
    return true;
}

static void search_below(struct member_search *search, const char *folder, int depth);

static void search_at(struct member_search *search, const char *path, int depth) {
    if (!is_first_visit(search, path))
        return;
    if (result_has_raw_data(path)) {
        add_member(search, path, MEMBER_RESULT);
        return;
    }
    if (add_msprof_members(search, path))
        return;
    size_t count_before = search->members->count;
    search_below(search, path, depth + 1);
    if (search->members->count > count_before)
        return;
    SCOPED_FREE char *database = result_database_path(path);
    if (access(database, F_OK) == 0)
        add_member(search, path, MEMBER_DATABASE);
    else if (rank_in_name(path_base_name(path)) != NO_RANK)
        add_member(search, path, MEMBER_EMPTY);
}

static bool may_be_a_folder(const struct dirent *entry) {
    return entry->d_name[0] != '.' && entry->d_type != DT_REG;
}

static void search_below(struct member_search *search, const char *folder, int depth) {
    struct dirent **entries = NULL;
    int count = depth < MAX_DEPTH ? scandir(folder, &entries, NULL, versionsort) : 0;
    for (int i = 0; i < count; i++) {
        SCOPED_FREE struct dirent *entry = entries[i];
        SCOPED_FREE char *path = path_join(folder, entry->d_name);
        if (may_be_a_folder(entry))
            search_at(search, path, depth);
    }
    free(entries);
}

void cluster_find_members(const char *folder, member_list *members) {
    SCOPED_FREE char *prefix = path_join(folder, "");
    struct member_search search = {.members = members, .prefix_length = strlen(prefix)};
    is_first_visit(&search, folder);
    if (!is_single_msprof_folder(folder) && !add_msprof_members(&search, folder))
        search_below(&search, folder, 0);
    id_map_deinit(&search.visited);
}

struct error *member_open(const struct member *member, const struct result_options *options,
                          struct profile **profile) {
    SCOPED_FREE char *database = result_database_path(member->path);
    switch (member->kind) {
    case MEMBER_RESULT:
        return recorded_result_open(member->path, options, profile);
    case MEMBER_DATABASE:
        return database_open(database, NULL, profile);
    case MEMBER_MSPROF:
        return msprof_read_folder(member->path, profile);
    case MEMBER_MSPROF_FILE:
        return format_read_path(member->path, NULL, profile);
    default:
        return error_create("%s holds no data that can be read: check its permissions, and that "
                            "the rank started",
                            member->path);
    }
}

static uint64_t file_fingerprint(int folder_fd, const char *path) {
    struct stat status;
    if (fstatat(folder_fd, path, &status, 0) != 0)
        return 0;
    const char *name = path_base_name(path);
    uint64_t hash = hash_combine(hash_string(name), status.st_size);
    return hash_combine(hash,
                        (uint64_t)status.st_mtim.tv_sec * NS_PER_SECOND + status.st_mtim.tv_nsec);
}

uint64_t member_source_fingerprint(const struct member *member) {
    uint64_t sum = hash_combine(hash_bytes(member->name, strlen(member->name)), member->kind);
    if (member->kind == MEMBER_RESULT) {
        SCOPED_FREE char *raw = path_join(member->path, "raw");
        SCOPED_DIR DIR *folder = opendir(raw);
        for (struct dirent *entry; folder && (entry = readdir(folder));)
            sum += entry->d_name[0] == '.' ? 0 : file_fingerprint(dirfd(folder), entry->d_name);
    } else if (member->kind == MEMBER_MSPROF) {
        SCOPED_STRING_LIST files = {0};
        msprof_list_folder(member->path, &files);
        vector_for_each (file, &files)
            sum += file_fingerprint(AT_FDCWD, *file);
    } else if (member->kind == MEMBER_MSPROF_FILE) {
        sum += file_fingerprint(AT_FDCWD, member->path);
    }
    return sum;
}

uint64_t member_database_fingerprint(const struct member *member) {
    SCOPED_FREE char *database = result_database_path(member->path);
    return member->kind <= MEMBER_DATABASE ? file_fingerprint(AT_FDCWD, database) : 0;
}

uint64_t folder_listing_fingerprint(const char *folder) {
    uint64_t sum = 0;
    SCOPED_DIR DIR *directory = opendir(folder);
    for (struct dirent *entry; directory && (entry = readdir(directory));)
        if (may_be_a_folder(entry) && !string_ends_with(entry->d_name, ".db"))
            sum += hash_combine(hash_bytes(entry->d_name, strlen(entry->d_name)), entry->d_ino);
    return sum;
}
