"""The aarch64 decoder, against what objdump says of every instruction of real code."""
import json
import re

import pytest

from cross import ROOT, cross_build
from harness import build_tool, run
from test_loops import c_program

SVE_BYTES = 64
FLOWS = [".*", "bl|blr.*", r"bc?\..*|[ct]bn?z", "b|br|bra.*", "ret.*|brk|udf"]
IS_FLOAT, IS_PACKED, IS_DIVISION, IS_ROOT, IS_GATHER, IS_ATOMIC = (1 << bit for bit in range(6))
IS_STORE = 1 << 9
ARITHMETIC = (r"f(n?m(ul|add|sub|la|ls|ad|sb)|add|sub|div|sqrt|max|min|abd|rint|recp[es]|rsqrt[es]|"
              r"scale|cmla|cadd|tmad|tsmul).*")
ATOMIC = r"(ld|st)(add|clr|eor|set|[su]m(ax|in)).*|swp.*|cas.*|stl?x[rp].*"
WRITES_NO_OPERAND = (r"st(?!l?x).*|.*cm[pn]e?|tst|[ct]bn?z|br|ret|prf.*|dc|ic|msr|ctermeq|"
                     r"bra.*|setf.*|rmif")
SIZES = {"b": 1, "h": 2, "s": 4, "w": 4, "d": 8, "x": 8, "q": 16, "z": SVE_BYTES}


def general_number(name):
    return 32 if name.endswith("sp") else 0 if name.endswith("zr") else int(name[1:]) + 1


def vector_bits_of(text):
    """A bit for each vector register that the text names."""
    numbers = {int(number) for number in re.findall(r"\b[bhsdqvz](\d+)\b", text)}
    for first, last in re.findall(r"[vz](\d+)\.\w+-[vz](\d+)", text):
        numbers.update(range(int(first), int(last)))
    return sum(1 << number for number in numbers)


def bytes_moved(name, first):
    """Of a load or store of whole registers."""
    if re.fullmatch(r"(ld|st)(u?r|n?p)s?[bhw]?", name):
        return SIZES[name[-1] if name[-1] in "bhw" else first[0]] * (1 + ("p" in name))
    if re.fullmatch(r"(ld|st)(nt)?[1-4]s?[bhwd]", name):
        return int(re.search(r"\d", name)[0]) * SVE_BYTES * SIZES[name[-1]] // SIZES[first[-2]]
    if re.fullmatch(r"(ld|st)[1-4]", name) and first.endswith("}"):
        count, size = re.search(r"\.(\d+)(\w)", first).groups()
        return bin(vector_bits_of(first)).count("1") * int(count) * SIZES[size]
    return None


def expected_access(name, first, address):
    base, *rest = re.findall(r"\b(?:[xw]\d+|sp|xzr)\b", address.partition("]")[0])
    shift = re.search(r"(?:lsl|xt[wx]) #(\d)", address)
    step = re.search(r"#(-?\d+)\]!|\], #(-?\d+)|\], (x\d+)", address)
    expected = {"base": general_number(base), "index": general_number(rest[0]) if rest else 0,
                "step": 0 if not step else step[3] or int(step[1] or step[2])}
    if rest:
        expected["scale"] = 1 << int(shift[1] if shift else 0)
    if bytes_moved(name, first):
        expected["access_bytes"] = bytes_moved(name, first)
    return expected


def expected_of(name, operands):
    first = re.match(r"\{.*?\}(\[\d+\])?|[^,]*", operands)[0]
    address = re.search(r"(?:^| )(\[.*)", operands)
    flow = max(flow for flow, names in enumerate(FLOWS) if re.fullmatch(names, name))
    is_float = bool(re.fullmatch(ARITHMETIC, name))
    is_gather = bool(address and re.search(r"\bz\d", address[1]) and name[:2] in ("ld", "st"))
    expected = {"flow": flow, "is_float": is_float, "is_gather": is_gather,
                "is_division": bool(re.fullmatch("[fsu]divr?", name)), "is_root": name == "fsqrt",
                "is_atomic": bool(re.fullmatch(ATOMIC, name))}
    if flow in (1, 2, 3) and not re.match("bl?r", name):
        expected["target"] = int(operands.split()[-1], 16)
    if is_float:
        lanes = re.fullmatch(r"v\d+\.(\d+)(\w)", first)
        expected["vector_bits"] = (8 * SVE_BYTES if first[0] == "z" else
                                   8 * int(lanes[1]) * SIZES[lanes[2]] if lanes else 0)
        expected["unread"] = 0
    if name[:2] in ("ld", "st") and address and first[0] != "p" and not re.match("..z?2?g", name):
        expected["is_store"] = name[:2] == "st" or expected["is_atomic"]
        if not is_gather:
            expected.update(expected_access(name, first, address[1]))
    if flow != 1 and not re.match("svc|swp|casp|pac|aut|xpac|..z?2?g|ld(add|clr|eor|set)", name):
        written = "" if re.fullmatch(WRITES_NO_OPERAND, name) else \
            operands.partition(", [")[0] if name[:2] == "ld" else first
        generals = {general_number(word) for word in re.findall(r"\b(?:[xw]\d+|w?sp)\b", written)}
        generals |= {expected["base"]} if expected.get("step") else set()
        expected["general_writes"] = sum(1 << number for number in generals)
        expected["vector_writes"] = 0 if flow else vector_bits_of(written)
    return expected


def found_of(decoded, operands):
    traits, step = decoded["traits"], decoded["base_step"]
    return {**decoded, "is_float": bool(traits & IS_FLOAT), "is_gather": bool(traits & IS_GATHER),
            "is_division": bool(traits & IS_DIVISION), "is_root": bool(traits & IS_ROOT),
            "is_atomic": bool(traits & IS_ATOMIC), "is_store": bool(traits & IS_STORE),
            "base": decoded["access"][0], "index": decoded["access"][1],
            "scale": decoded["access"][2], "step": f"x{step[1] - 1}" if step[1] else step[3],
            "unread": vector_bits_of(operands.partition(",")[2]) & ~decoded["vector_reads"]}


def differences(binary):
    """Of each distinct instruction on which the two disagree; and the names of all."""
    listing = run("aarch64-linux-gnu-objdump", "-d", binary).stdout
    listed = re.findall(r"^ *(\w+):\t(\w{8}) \t([a-z][\w.]*)\t?(.*?)\s*?(?:<.*|//.*)?$",
                        listing, re.M)
    lines = {line[1]: line for line in listed}.values()
    decoded = run(build_tool("decode_instructions"), 8 * SVE_BYTES,
                  input="".join(f"{address} {word}\n" for address, word, _, _ in lines)).stdout
    wrong = []
    for (_, word, name, operands), text in zip(lines, decoded.splitlines(), strict=True):
        found = found_of(json.loads(text), operands)
        wrong += [f"{word} {name} {operands}: {key} is {found[key]}, not {value}"
                  for key, value in expected_of(name, operands).items() if found[key] != value]
    return wrong, {name for _, _, name, _ in lines}


def test_glibc():
    wrong, names = differences(ROOT / "lib/aarch64-linux-gnu/libm.so.6")
    assert not wrong and {"fmadd", "ldp", "tbz"} < names


@pytest.mark.parametrize("flags, some_names", [
    ("-march=armv8-a -mno-outline-atomics", {"fmla", "ld2", "stlxr"}),
    ("-march=armv8.2-a+sve", {"ld1d", "fadda", "whilelo", "ldaddal"}),
    ("-march=armv9-a -ffast-math", {"faddv", "fsqrt", "ld2d"})])
def test_vectorized_loops(flags, some_names, tmp_path):
    source = tmp_path / "a.c"
    source.write_text(c_program() + """
        double dot(int n) { double t = 0; for (int i = 0; i < n; i++) t += x[i] * y[i]; return t; }
        void pairs(int n) { for (int i = 0; i < n; i++) x[i] = sqrt(y[2 * i] * y[2 * i + 1]); }
        void gathered(int n) { for (int i = 0; i < n; i++) x[i] = y[k[i]] + m[i] / n; }
        void scattered(int n) { for (int i = 0; i < n; i++) a[k[i]] = b[i]; }
        int shared(void) { return __atomic_fetch_add(m, 2, __ATOMIC_SEQ_CST); }""")
    wrong, names = differences(cross_build(source, tmp_path / "a", "-O3", "-fno-math-errno", "-lm",
                                           *flags.split()))
    assert not wrong and some_names < names
