"""Builds programs for aarch64, and runs them under QEMU."""
from harness import PROJECT, build

ROOT = PROJECT / "build/arm/root"
BUILD = PROJECT / "build/arm/build"
# QEMU's own cheap signatures stand in for the slow standard ones.
WITH_SIGNING = "max,pauth-impdef=on"
SIGNED = "-mbranch-protection=standard"


def emulator(*options, root="/usr/aarch64-linux-gnu"):
    """The words that run one process, which cannot start another of aarch64."""
    return ["qemu-aarch64", "-cpu", f"{WITH_SIGNING},sve512=on", *options, "-L", root]


def cross_build(source, output, *flags):
    compiler = "aarch64-linux-gnu-g++" if str(source).endswith(".cc") else "aarch64-linux-gnu-gcc"
    return build(source, output, *flags, compiler=compiler)
