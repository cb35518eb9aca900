"""Where MPI jobs run: this host, or a login host and two nodes, made of namespaces.

Each has its own name, network, process numbers and /dev/shm, and the nodes' clocks start days
apart. Their bridge leads nowhere else.
"""
import contextlib
import subprocess

from harness import run
from watched import running

# For a job on this host. The number of ranks comes next.
LAUNCHERS = {
    "openmpi": ["mpirun.openmpi", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none",
                "--mca", "btl", "self,vader",
                "--mca", "btl_vader_single_copy_mechanism", "none", "-np"],
    "mpich": ["mpiexec.hydra", "-launcher", "fork", "-np"],
}
NODES = ["node1", "node2"]
UNSHARE = "unshare --net --uts --ipc --mount --pid --fork --kill-child --mount-proc"

BOOT_NODE = """set -e
hostname $1
mount -t sysfs none /sys
mount -t tmpfs none /dev/shm
echo up
exec sleep infinity
"""

BOOT_LOGIN = f"""set -e
cd "$1"
hostname login
mount -t sysfs none /sys
printf '127.0.0.1 localhost\n10.0.0.9 login\n10.0.0.1 node1\n10.0.0.2 node2\n' >hosts
mount --bind hosts /etc/hosts
ip link set lo up
ip link add eth0 type bridge
ip address add 10.0.0.9/24 dev eth0
ip link set eth0 up
mkfifo booted
for n in 1 2; do
    {UNSHARE} --time --monotonic ${{n}}00000 sh boot-node node$n >booted &
    read -r _ <booted
    tr -d ' ' </proc/$!/task/$!/children >node$n.pid
    ip link add port$n master eth0 up type veth peer name eth0 netns "$(cat node$n.pid)"
    ./enter node$n "ip link set lo up && ip address add 10.0.0.$n/24 dev eth0 &&
                    ip link set eth0 up"
done
echo ready
read -r _
"""

# What ssh is to a launcher.
ENTER = """#!/bin/sh
pid=$(cat "$(dirname "$0")/$1.pid")
shift
exec nsenter --target "$pid" --net --uts --ipc --mount --pid --time --wd=. sh -c "$*"
"""


def can_make_hosts():
    return run(*UNSHARE.split(), "--map-root-user", "--time", "ip", "link", "add", "port", "type",
               "veth", status=None).returncode == 0


class Cluster:
    def __init__(self, folder, login_pid):
        self.enter = folder / "enter"
        self.login = ["nsenter", "--target", login_pid, "--user", "--preserve-credentials", "--net",
                      "--uts", "--ipc", "--mount", "--pid", "--wd=."]

    def launcher(self, mpi, ranks_per_node):
        """The words that start a job from the login host."""
        hosts = ",".join(f"{node}:{ranks_per_node}" for node in NODES)
        if mpi == "mpich":
            return [*self.login, "env", "UCX_TLS=tcp,self", "mpiexec.hydra", "-launcher", "rsh",
                    "-launcher-exec", self.enter, "-hosts", hosts, "-np", 2 * ranks_per_node]
        return [*self.login, "mpirun.openmpi", "--allow-run-as-root", "--bind-to", "none",
                "--mca", "plm_rsh_agent", self.enter, "--mca", "plm_rsh_no_tree_spawn", "1",
                "--mca", "pml", "ob1", "--mca", "btl", "self,tcp", "--host", hosts]

    def on(self, node, command, **how):
        return run(*self.login, self.enter, node, command, **how)


@contextlib.contextmanager
def cluster_in(folder):
    """All that runs on the hosts ends with the block."""
    (folder / "boot-node").write_text(BOOT_NODE)
    (folder / "enter").write_text(ENTER)
    (folder / "enter").chmod(0o755)
    with running(*UNSHARE.split(), "--map-root-user", "sh", "-c", BOOT_LOGIN, "sh", folder,
                 stderr=subprocess.DEVNULL) as login:
        with open(f"/proc/{login.pid}/task/{login.pid}/children") as children:
            yield Cluster(folder, int(children.read()))
