#include "record/output/result_folder.h"

#include "base/file.h"
#include "base/table.h"
#include "stream/folder.h"
#include "stream/format.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <sys/stat.h>

#define NUMBERED_PREFIX "auger."

static struct error *cannot_create(const char *folder) {
    return error_create("cannot create %s (%s): give -o a folder that you can write to", folder,
                        strerror(errno));
}

// One past the highest, so that the numbers stay in order after old results are deleted.
static unsigned long next_number(void) {
    unsigned long next = 0;
    SCOPED_DIR DIR *entries = opendir(".");
    for (struct dirent *entry; entries && (entry = readdir(entries));) {
        if (!string_starts_with(entry->d_name, NUMBERED_PREFIX))
            continue;
        const char *digits = entry->d_name + strlen(NUMBERED_PREFIX);
        size_t length = strspn(digits, "0123456789");
        unsigned long number = strtoul(digits, NULL, 10);
        if (length > 0 && length < 10 && !digits[length])
            next = MAX(next, number + 1);
    }
    return next;
}

static struct error *create_numbered(char **folder) {
    for (unsigned long number = next_number();; number++) {
        SCOPED_FREE char *name = string_format(NUMBERED_PREFIX "%03lu", number);
        if (mkdir(name, 0777) == 0) {
            *folder = TAKE(name);
            return NULL;
        }
        if (errno != EEXIST)
            return cannot_create(name);
    }
}

static bool make_with_parents(const char *path) {
    SCOPED_FREE char *partial = string_copy(path);
    for (char *slash = strchr(partial, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(partial, 0777);
        *slash = '/';
    }
    return mkdir(path, 0777) == 0 || errno == EEXIST;
}

static void ignore_for_git(const char *folder) {
    SCOPED_FREE char *path = path_join(folder, GIT_IGNORE_NAME);
    SCOPED_FD int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (fd >= 0)
        write_fully(fd, GIT_IGNORE_TEXT, strlen(GIT_IGNORE_TEXT));
}

static void remove_file(const char *folder, const char *name) {
    SCOPED_FREE char *path = path_join(folder, name);
    unlink(path);
}

// But for the .gitignore that `rm -r FOLDER/*` leaves.
static bool has_entries(DIR *entries) {
    for (struct dirent *entry; (entry = readdir(entries));)
        if (fnmatch("@(.|..|" GIT_IGNORE_NAME ")", entry->d_name, FNM_EXTMATCH) != 0)
            return true;
    return false;
}

static struct error *already_used(const char *folder) {
    return error_create("%s is not empty: give -o a new folder, or remove this one", folder);
}

static struct error *create_named(const char *folder) {
    if (!make_with_parents(folder))
        return cannot_create(folder);
    SCOPED_DIR DIR *entries = opendir(folder);
    if (!entries && errno == ENOTDIR)
        return error_create("%s is a file: give -o a new or empty folder", folder);
    if (!entries)
        return cannot_create(folder);
    return has_entries(entries) ? already_used(folder) : NULL;
}

struct error *result_folder_create(const char *wanted, char **folder) {
    SCOPED_FREE char *name = wanted ? string_copy(wanted) : NULL;
    TRY(wanted ? create_named(wanted) : create_numbered(&name));
    // Of two recordings that race for one folder, only one makes this.
    SCOPED_FREE char *raw = path_join(name, RAW_FOLDER_NAME);
    if (mkdir(raw, 0777) != 0)
        return errno == EEXIST ? already_used(name) : cannot_create(raw);
    ignore_for_git(name);
    *folder = TAKE(name);
    return NULL;
}

void result_folder_abandon(const char *folder, bool existed) {
    SCOPED_FREE char *raw = path_join(folder, RAW_FOLDER_NAME);
    SCOPED_STRING_LIST names = stream_folder_list(raw);
    vector_for_each (name, &names)
        remove_file(raw, *name);
    rmdir(raw);
    if (!existed) {
        remove_file(folder, GIT_IGNORE_NAME);
        rmdir(folder);
    }
}

void result_folder_restore(const char *folder) {
    SCOPED_FREE char *raw = path_join(folder, RAW_FOLDER_NAME);
    make_with_parents(raw);
    ignore_for_git(folder);
}

char *result_folder_temporary(void) {
    const char *parents[] = {getenv("TMPDIR"), "/tmp", "/var/tmp"};
    for (size_t i = 0; i < ARRAY_COUNT(parents); i++) {
        SCOPED_FREE char *folder =
            parents[i] ? path_join(parents[i], NUMBERED_PREFIX "XXXXXX") : NULL;
        if (folder && mkdtemp(folder))
            return TAKE(folder);
    }
    return NULL;
}

static char *name_in_series(const char *first, unsigned number) {
    int length = (int)strlen(first);
    while (length > 1 && first[length - 1] == '/')
        length--;
    return number == 1 ? string_copy(first) : string_format("%.*s-%u", length, first, number);
}

char *result_folder_free_name(const char *first) {
    for (unsigned number = 1;; number++) {
        SCOPED_FREE char *name = name_in_series(first, number);
        SCOPED_DIR DIR *entries = opendir(name);
        if (!entries || !has_entries(entries))
            return TAKE(name);
    }
}

char *rank_folder(const char *job_folder, int32_t rank) {
    SCOPED_FREE char *name = string_format("rank-%d", rank);
    return path_join(job_folder, name);
}

// By a rename, so that no other rank sees the folder without its mark. One that is in use stays.
static void offer_job_folder(const char *folder, const char *mark, int32_t rank) {
    SCOPED_FREE char *draft = string_format("%s.%d-%d", folder, rank, getpid());
    SCOPED_FREE char *mark_path = path_join(draft, mark);
    if (!make_with_parents(draft))
        return;
    SCOPED_FD int fd = open(mark_path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    close(take_fd(&fd));
    ignore_for_git(draft);
    if (rename(draft, folder) == 0)
        return;
    unlink(mark_path);
    remove_file(draft, GIT_IGNORE_NAME);
    rmdir(draft);
}

char *job_folder_join(const char *first, const char *ranks, int32_t rank) {
    SCOPED_FREE char *mark = string_format(".ranks-%08x", (uint32_t)hash_string(ranks));
    for (unsigned number = 1;; number++) {
        SCOPED_FREE char *folder = name_in_series(first, number);
        SCOPED_FREE char *mark_path = path_join(folder, mark), *own = rank_folder(folder, rank);
        if (access(folder, F_OK) != 0)
            offer_job_folder(folder, mark, rank);
        bool is_for_these_ranks = access(mark_path, F_OK) == 0;
        if (is_for_these_ranks ? mkdir(own, 0777) == 0 || errno != EEXIST
                               : access(folder, F_OK) != 0)
            return TAKE(folder);
    }
}

void job_folder_create(const char *folder) {
    if (make_with_parents(folder))
        ignore_for_git(folder);
}
