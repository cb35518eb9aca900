"""src/symbols on programs built here, with llvm-symbolizer and binutils as the oracles."""
import json
import os
import random
import re
import shutil
from collections import namedtuple

import pytest
from harness import PROGRAMS, PROJECT, build, build_tool, run

Frame = namedtuple("Frame", "name signature definition_file definition_line file line "
                            "is_unnamed is_unoptimized")
SHAPES = PROGRAMS / "symbols/shapes.cc"


@pytest.fixture(scope="module", autouse=True)
def resolver():
    build_tool("resolve_addresses")


def resolve(binary, addresses, *debug_folders):
    """{address: frames, outermost first}"""
    lines = run(PROJECT / "build/tools/resolve_addresses", binary, *debug_folders, timeout=20,
                input="".join(f"{address:x}\n" for address in addresses)).stdout.splitlines()
    assert lines[0] == "found"
    found = {}
    for line in lines[1:]:
        address, *fields = line.split("\t")
        found.setdefault(int(address, 16), []).append(
            Frame(*(int(field) if field.isdigit() else field for field in fields)))
    return found


def symbols_of(binary, *options):
    """{name: range of addresses}"""
    listing = run("nm", "-S", *options, binary).stdout
    return {name: range(int(start, 16), int(start, 16) + int(size or "1", 16))
            for start, size, name in re.findall(r"^(\w{16}) (?:(\w{16}) )?[tTW] (.*)$", listing,
                                                re.M)}


def code_of(binary, holding=""):
    return sorted({address for name, addresses in symbols_of(binary).items() if holding in name
                   for address in addresses})


def all_frames(binary, *debug_folders, like=None):
    found = resolve(binary, code_of(like or binary), *debug_folders)
    return [frame for frames in found.values() for frame in frames if not frame.is_unnamed]


def line_of(source, words):
    return next(number for number, text in enumerate(source.read_text().splitlines(), 1)
                if words in text)


def assert_agrees_with_llvm(binary, addresses, oracle_binary=None):
    ours = resolve(binary, addresses)
    answers = run("llvm-symbolizer", "--output-style=JSON", "-e", oracle_binary or binary,
                  input="".join(f"{address:#x}\n" for address in addresses)).stdout
    for answer in map(json.loads, answers.splitlines()):
        expected = [(os.path.normpath(frame["FileName"]), frame["Line"])
                    for frame in reversed(answer["Symbol"]) if frame["Line"]]
        frames = ours[int(answer["Address"], 16)]
        assert [(f.file, f.line) for f in frames if f.line] == expected, answer
    assert any(len(frames) > 1 for frames in ours.values())


def assert_names_shapes(frames):
    identities = {}
    for frame in frames:
        identities.setdefault(frame.name, set()).add(frame[1:4])
    for name, parameters, words in [
        ("geometry::Point::dot", "(geometry::Point const&) const", "double dot("),
        ("geometry::twice", "(geometry::Point const*, unsigned long, int (*)(char const*))",
         "long twice("),
        ("geometry::(anonymous namespace)::Hidden::scale", "(long) const", "long scale("),
        ("geometry::measure", "(geometry::Point const&, long)", "long measure("),
        ("with_cold_part", "", "long with_cold_part("),
        ("with_constant", "(long, long)", "long with_constant("),
        ("main", "", "int main("),
    ]:
        assert identities.get(name) == {(name + parameters, str(SHAPES), line_of(SHAPES, words))}
    lambdas = {name: {line for _, _, line in found} for name, found in identities.items()
               if re.fullmatch(r"geometry::measure::[^:]+::operator\(\)", name)}
    assert sorted(map(sorted, lambdas.values())) == [[line_of(SHAPES, "auto first")],
                                                     [line_of(SHAPES, "auto second")]]


@pytest.mark.parametrize("compiler, flags", [
    ("g++", "-O3"), ("g++", "-gdwarf-2"), ("g++", "-gdwarf-3 -no-pie"), ("g++", "-gdwarf-4 -gz"),
    ("g++", "-gz=zlib-gnu"), ("g++", "-flto"), ("g++", "-gdwarf64"), ("g++", "-gsplit-dwarf"),
    ("g++", "-gsplit-dwarf -gdwarf-4"), ("g++", "-ffunction-sections -Wl,--gc-sections"),
    ("g++", "-fdebug-types-section"),
    ("clang++", "-O3"), ("clang++", "-gdwarf-4"), ("clang++", "-gsplit-dwarf"),
    ("clang++", "-O0")])
def test_cxx_frames_lines_and_names(tmp_path, compiler, flags):
    binary = build(SHAPES, tmp_path / "shapes", *flags.split(), compiler=compiler)
    oracle_binary = binary
    if compiler == "g++" and re.search("split|gnu|dwarf64", flags):  # which LLVM 14 misreads
        oracle_binary = build(SHAPES, tmp_path / "same_code")
    assert_agrees_with_llvm(binary, code_of(binary), oracle_binary)
    assert_names_shapes(all_frames(binary))


def test_clones_have_their_function_s_name_without_dwarf(tmp_path):
    binary = build(SHAPES, tmp_path / "shapes", "-g0", "-O3")
    for suffix, name in [(".cold", "with_cold_part"), (".constprop", "with_constant")]:
        clone = next(symbol for symbol in symbols_of(binary) if name in symbol and suffix in symbol)
        found = resolve(binary, code_of(binary, clone))
        assert {frames[0].name for frames in found.values()} == {name}


def test_zstd_sections(tmp_path):
    binary = build(SHAPES, tmp_path / "shapes")
    run("objcopy", "--compress-debug-sections=zstd", binary, tmp_path / "packed")
    assert all_frames(tmp_path / "packed") == all_frames(binary)


@pytest.mark.parametrize("options", [[], ["--dwarf-5"]], ids=str)
def test_dwz_shared_file(tmp_path, options):
    whole = build(SHAPES, tmp_path / "whole")
    first, second = (shutil.copy(whole, tmp_path / name) for name in ["first", "second"])
    run("dwz", *options, "-m", tmp_path / "common.dwz", first, second)
    assert all_frames(first) == all_frames(whole)
    (tmp_path / "moved").mkdir()
    os.rename(tmp_path / "common.dwz", tmp_path / "moved/common.dwz")
    os.mkfifo(tmp_path / "common.dwz")
    assert all_frames(first, tmp_path / "moved") == all_frames(whole)
    assert "geometry::measure" in {frame.name for frame in all_frames(first)}


@pytest.mark.parametrize("compiler, packer, flags", [
    ("g++", "dwp", "-gdwarf-4"), ("g++", "llvm-dwp", "-gdwarf-4 -ffunction-sections"),
    ("clang++", "llvm-dwp", "-gdwarf-4"), ("clang++", "llvm-dwp", "-gdwarf-5"),
    ("clang++", "llvm-dwp", "-gdwarf-5 -ffunction-sections")])
def test_a_package_of_split_dwarf_gives_what_its_parts_gave(tmp_path, compiler, packer, flags):
    run(compiler, "-O2", "-g", "-gsplit-dwarf", *flags.split(), "-c", SHAPES, "-xc",
        PROGRAMS / "symbols/plain.c", cwd=tmp_path)
    binary, parts = tmp_path / "shapes", list(tmp_path.glob("*.dwo"))
    run(compiler, "plain.o", "shapes.o", "-Wl,-z,muldefs", "-o", binary, cwd=tmp_path)
    expected = all_frames(binary)
    assert_names_shapes(expected)
    run(packer, "-o", "shapes.dwp", *sorted(parts), cwd=tmp_path)
    for part in parts:
        part.unlink()
    assert all_frames(binary) == expected
    (tmp_path / "moved").mkdir()
    run("objcopy", "--compress-debug-sections", "shapes.dwp", "moved/shapes.dwp", cwd=tmp_path)
    assert all_frames(binary, tmp_path / "moved") == expected

    package, rng = (tmp_path / "shapes.dwp").read_bytes(), random.Random(1)
    for _ in range(10):
        damaged = bytearray(package)
        for _ in range(len(package) // 100):
            damaged[rng.randrange(len(package))] = rng.randrange(256)
        (tmp_path / "shapes.dwp").write_bytes(damaged)
        assert all_frames(binary)


def test_a_fifo_in_place_of_split_dwarf(tmp_path):
    binary = build(SHAPES, tmp_path / "shapes", "-gsplit-dwarf")
    split = next(tmp_path.glob("*.dwo"))
    split.unlink()
    os.mkfifo(split)
    assert ("main", str(SHAPES)) in {(frame.name, frame.file) for frame in all_frames(binary)}


def test_relative_source_paths_become_absolute(tmp_path):
    (tmp_path / "build").mkdir()
    shutil.copy(PROGRAMS / "symbols/plain.c", tmp_path)
    for version in "45":
        run("gcc", "-O2", f"-gdwarf-{version}", "-shared", "-fPIC", "./..//plain.c", "-o", "lib.so",
            cwd=tmp_path / "build")
        frames = all_frames(tmp_path / "build/lib.so")
        assert {f.file for f in frames} | {f.definition_file for f in frames} == {
            "", str(tmp_path / "plain.c")}


@pytest.mark.parametrize("flags", ["-O0", "-O2", "-O2 -fopenmp"])
def test_fortran(tmp_path, flags):
    binary = build("symbols/waves.f90", tmp_path / "waves", *flags.split())
    names = {frame.name for frame in all_frames(binary)}
    assert {"waves", "waves::show", "physics::advance", "physics::damp"} <= names
    assert ("physics::advance._omp_fn.0" in names) == ("openmp" in flags)
    if flags == "-O2":
        assert_agrees_with_llvm(binary, code_of(binary))


@pytest.mark.skipif(not shutil.which("rustc"), reason="needs rustc")
@pytest.mark.parametrize("flags", [[], ["-Csymbol-mangling-version=v0"]])
def test_rust(tmp_path, flags):
    binary = tmp_path / "counter"
    run("rustc", "-O", "-g", *flags, "-o", binary, PROGRAMS / "symbols/counter.rs")
    addresses = code_of(binary, "7counter3run")
    assert_agrees_with_llvm(binary, addresses)
    assert {"counter::counter::run", "counter::counter::step"} <= {
        frame.name for frames in resolve(binary, addresses).values() for frame in frames}


@pytest.mark.parametrize("compiler, flags, expected", [
    ("gcc", "", True), ("gcc", "-O2 -O0", True), ("gcc", "-O0 -O1", False), ("gcc", "-Og", False),
    ("gcc", "-O2 -fno-omit-frame-pointer -gno-record-gcc-switches", False),
    ("gcc", "-O0 -flto", True), ("gcc", "-O2 -flto -fno-omit-frame-pointer", False),
    ("clang", "", True), ("clang", "-O1 -fno-omit-frame-pointer", False),
    ("clang", "-O2 -gdwarf-3 -fno-omit-frame-pointer", False)])
def test_unoptimized_only_when_sure(tmp_path, compiler, flags, expected):
    library = tmp_path / "lib.so"
    run(compiler, "-g", "-shared", "-fPIC", *flags.split(), PROGRAMS / "symbols/plain.c", "-o",
        library)
    assert {f.is_unoptimized for f in all_frames(library) if f.name == "hidden"} == {expected}


def library_and_stripped(folder, *flags):
    whole = build("symbols/plain.c", folder / "whole.so", "-shared", "-fPIC",
                  "-fno-toplevel-reorder", *flags)
    run("objcopy", "--only-keep-debug", whole, folder / "kept")
    run("strip", "-o", folder / "lib.so", whole)
    return whole, folder / "lib.so"


def test_stripped_code_is_never_named_after_a_neighbour(tmp_path):
    whole, stripped = library_and_stripped(tmp_path)
    symbols = symbols_of(whole)

    def names(addresses):
        return {(f.name, f.is_unnamed) for (f,) in resolve(stripped, addresses).values()}

    assert names(symbols["hidden"]) == {(f"lib.so+{symbols['hidden'].start:#x}", 1)}
    assert names(symbols["exported"]) == {("exported", 0)}
    assert names(symbols["__internal_name"]) == {("public_name", 0)}
    kernel = symbols["bare_kernel"].start
    assert names(range(kernel, kernel + 41)) == {("bare_kernel", 0)}
    assert names(range(kernel + 41, kernel + 62)) == {(f"lib.so+{kernel + 41:#x}", 1)}
    assert "__internal_name" not in {frame.name for frame in all_frames(whole)}


@pytest.mark.parametrize("flags", ["", "-Wl,-z,now", "-fcf-protection -Wl,-z,ibtplt",
                                   "-fuse-ld=gold"])
def test_plt_stubs(tmp_path, flags):
    _, stripped = library_and_stripped(tmp_path, *flags.split())
    stubs = {int(address, 16): name for address, name in
             re.findall(r"^(\w+) <(\w+@plt)>:", run("objdump", "-d", stripped).stdout, re.M)}
    assert {"puts@plt", "getenv@plt", "__cxa_finalize@plt"} <= set(stubs.values())
    found = resolve(stripped, sorted(address + 5 for address in stubs))
    assert {address - 5: frame.name for address, (frame,) in found.items()} == stubs


@pytest.mark.parametrize("place, has_build_id, has_link", [
    ("lib.debug", False, True), (".debug/lib.debug", False, True), ("given/lib.debug", False, True),
    ("given/lib.so.debug", True, False), ("given/.build-id/{}/{}.debug", True, False)])
def test_separate_debug_files(tmp_path, place, has_build_id, has_link):
    build_id = "-Wl,--build-id=" + ("0xabcdef12" if has_build_id else "none")
    whole, stripped = library_and_stripped(tmp_path, build_id)
    debug = tmp_path / place.format("ab", "cdef12")
    debug.parent.mkdir(parents=True, exist_ok=True)
    os.rename(tmp_path / "kept", debug)
    if has_link:
        run("objcopy", f"--add-gnu-debuglink={debug}", stripped)
    assert all_frames(stripped, tmp_path / "given", like=whole) == all_frames(whole)

    other = build("symbols/plain.c", tmp_path / "other.so", "-shared", "-fPIC", "-O1")
    run("objcopy", "--only-keep-debug", other, debug)
    assert not any(frame.line for frame in all_frames(stripped, tmp_path / "given", like=whole))
    debug.unlink()
    os.mkfifo(debug)
    assert not any(frame.line for frame in all_frames(stripped, tmp_path / "given", like=whole))


def test_mini_debug_info(tmp_path):
    whole, stripped = library_and_stripped(tmp_path)
    run("objcopy", "--strip-debug", tmp_path / "kept")
    run("xz", tmp_path / "kept")
    run("objcopy", f"--add-section=.gnu_debugdata={tmp_path}/kept.xz", stripped)
    assert "hidden" in {frame.name for frame in all_frames(stripped, like=whole)}


def test_libc_has_its_public_names():
    libc = run("gcc", "-print-file-name=libc.so.6").stdout.strip()
    symbols = symbols_of(libc, "-D", "--without-symbol-versions")
    for name in ["malloc", "free", "calloc", "read", "qsort", "pthread_mutex_lock"]:
        assert resolve(libc, symbols[name][:1]).popitem()[1][0].name == name
