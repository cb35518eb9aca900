#include "stream/folder.h"

#include "base/text.h"
#include "stream/format.h"

#include <sys/vfs.h>

string_list stream_folder_list(const char *folder) {
    string_list names = {0};
    SCOPED_DIR DIR *entries = opendir(folder);
    for (struct dirent *entry; entries && (entry = readdir(entries));)
        if (entry->d_name[0] != '.' && string_ends_with(entry->d_name, STREAM_SUFFIX))
            vector_push(&names, string_copy(entry->d_name));
    string_list_sort(&names);
    return names;
}

bool is_on_local_disk(const char *path) {
    static const unsigned long types[] = {
        0xef53,     // ext2 to ext4
        0x58465342, // XFS
        0x9123683e, // Btrfs
        0x2fc12fc1, // ZFS
        0xf2f52010, // F2FS
        0xca451a4e, // bcachefs
        0x01021994, // tmpfs
        0x858458f6, // ramfs
        0x794c7630, // overlay
    };
    struct statfs status;
    for (size_t i = 0; i < ARRAY_COUNT(types) && statfs(path, &status) == 0; i++)
        if ((uint32_t)status.f_type == types[i])
            return true;
    return false;
}
