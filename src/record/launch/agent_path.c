#include "record/launch/agent_path.h"

#include "base/file.h"
#include "base/memory.h"
#include "base/table.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>

// The loader splits LD_PRELOAD at spaces and colons, and expands what follows a dollar sign. The
// link is left in place, since a daemon may exec long after the recording has ended.
static struct error *link_under_plain_name(const char *agent, char **path) {
    SCOPED_FREE char *folder = string_format("/tmp/auger-%u", geteuid());
    SCOPED_FREE char *link =
        string_format("%s/libauger-%016" PRIx64 ".so", folder, hash_string(agent));
    struct stat status;
    mkdir(folder, 0755);
    bool is_ours = lstat(folder, &status) == 0 && S_ISDIR(status.st_mode) &&
                   status.st_uid == geteuid() && !(status.st_mode & (S_IWGRP | S_IWOTH));
    if (!is_ours || (symlink(agent, link) != 0 && errno != EEXIST))
        return error_create("the loader cannot preload %s, and no link to it can be made in %s: "
                            "move auger to a path without spaces or colons",
                            agent, folder);
    *path = TAKE(link);
    return NULL;
}

struct error *find_agent(const char *name, char **path) {
    SCOPED_FREE char *command = realpath("/proc/self/exe", NULL);
    if (!command)
        return error_create("cannot tell where auger is installed: mount /proc");
    *strrchr(command, '/') = '\0';
    SCOPED_FREE char *expected = string_format("%s/../lib/%s", command, name);
    SCOPED_FREE char *agent = realpath(expected, NULL);
    if (!agent || access(agent, R_OK) != 0)
        return error_create("cannot read %s: keep auger's bin/ and lib/ folders together",
                            expected);
    if (strpbrk(agent, " :$\t\n"))
        return link_under_plain_name(agent, path);
    *path = TAKE(agent);
    return NULL;
}
