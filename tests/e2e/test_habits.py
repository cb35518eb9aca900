"""The man page in man, the completions in their shells, and options that agree across commands."""
import os
import pty
import re
import select
import shlex
import subprocess

import pytest

from harness import AUGER, ask, record, refusal, run

FRONT_ENDS = {"pprof", "vtune", "msprof"}


@pytest.fixture(scope="module")
def options(helps):
    """{command: [(spellings, value)]}"""
    line = re.compile(r"^  (-[-\w]+(?:, -[-\w]+)*)(?: (\S+))?", re.M)
    return {name: [(spellings.split(", "), value) for spellings, value in line.findall(text)]
            for name, text in helps.items()}


def test_an_option_is_the_same_wherever_it_stands(options):
    letters, values = {}, {}
    for command in options.keys() - FRONT_ENDS:
        all_spellings = [word for spellings, _ in options[command] for word in spellings]
        assert len(all_spellings) == len(set(all_spellings)), command
        for spellings, value in options[command]:
            for name in (word for word in spellings if word.startswith("--")):
                assert re.fullmatch("-(-[a-z]+)+", name)
                letters.setdefault(name, set()).add(spellings[0] if spellings[0][1] != "-" else "")
                values.setdefault(name, set()).add(value)
    assert letters["--limit"] == {"-n"} and all(len(found) == 1 for found in letters.values())
    assert values.pop("--format") == {"text|json|csv", "text|json|csv|lines"}
    assert {name for name, found in values.items() if len(found) > 1} == {"--by", "--output"}
    assert not {name + "s" for name in values} & values.keys() - {"--ranks"}


def test_a_time_and_a_share_are_written_alike_everywhere(tmp_path):
    spin = ["sh", "-c", "timeout 0.5 sh -c 'while :; do :; done'; true"]
    record(tmp_path / "r", *spin, options=["--resume-after", "50ms", "--duration", "0.005min"])
    assert 0 < ask("top", tmp_path / "r", "--time", "50ms:1h")["total"] < 0.35
    for wrong in ("5 days", "0", "-1", "nan", "1e30"):
        assert "10min" in refusal("record", "--duration", wrong, "true", status=125, cwd=tmp_path)
    stacks = "main;big 97\nmain;small 3\n"
    assert len(ask("tree", "-", "--min-pct", "5%", input=stacks)["rows"]) == 2
    refusal("tree", "-", "--min-pct", "5%x", input=stacks, status=2)


def test_a_dash_is_never_the_name_of_a_result(tmp_path):
    assert "standard output" in refusal("record", "-o", "-", "true", status=125, cwd=tmp_path)
    refusal("import", "-", "-o", "-", input="main;work 3\n", status=2, cwd=tmp_path)
    assert not list(tmp_path.iterdir())


def test_man_shows_every_command_and_option(ordinary_user, options):
    # man finds the page from the PATH alone. It cannot take a blank there.
    prefix = ordinary_user.folder / f"man-{os.getpid()}"
    prefix.symlink_to(ordinary_user.auger.parents[1])
    shown = run("man", "--warnings=w", "auger",
                env={"PATH": f"{prefix}/bin:/usr/bin:/bin", "MANPATH": "", "MANWIDTH": "80",
                     "LC_ALL": "C.UTF-8"})
    assert shown.stderr == "" and "`" not in shown.stdout
    own, shared = shown.stdout.split("SHARED OPTIONS")
    sections = dict(re.findall(r"^   auger (\w+)(.*?)(?=^   auger |\Z)", own, re.M | re.S))
    assert list(sections) == list(options)
    for command, text in sections.items():
        for spellings, value in options[command]:
            assert f"{', '.join(spellings)} {value}".strip() in text + shared, command


class Terminal:
    """An interactive shell, at which Tab is really pressed."""

    def __init__(self, argv, set_up, folder):
        self.ours, theirs = pty.openpty()
        self.shell = subprocess.Popen(
            ["setsid", "--ctty", *argv], stdin=theirs, stdout=theirs, stderr=theirs, cwd=folder,
            env={"PATH": f"{AUGER.parent}:/usr/bin:/bin", "TERM": "dumb", "HOME": str(folder)})
        os.close(theirs)
        self.type(f"{set_up}; echo")

    def type(self, keys):
        """Returns the line that the keys leave, by having it printed instead of run."""
        os.write(self.ours, keys.encode() + b"; printf '<%s>\\n' done\n")
        shown = b""
        while b"<done>" not in shown:
            assert select.select([self.ours], [], [], 60)[0], shown
            shown += os.read(self.ours, 65536)
        return shown.decode(errors="replace")

    def complete(self, line):
        shown = self.type(line + "\t\x01printf '[[%s]]' \x05")
        return " ".join(re.findall(r"\[\[([^%\]]*)\]\]", shown))

    def close(self):
        self.shell.kill()
        self.shell.wait()
        os.close(self.ours)


class Fish:
    def __init__(self, share, folder):
        self.folder, self.share = folder, share

    def offers(self, *lines):
        script = "; echo; ".join(f"complete -C {shlex.quote(line)}" for line in lines)
        done = run("fish", "-c", script, cwd=self.folder,
                   env={"HOME": str(self.folder), "XDG_DATA_DIRS": str(self.share),
                        "PATH": f"{AUGER.parent}:/usr/bin:/bin"})
        assert done.stderr == ""
        return [row.split("\t")[0] for row in done.stdout.splitlines() if row]

    def complete(self, line):
        offers = self.offers(line)
        return line.rpartition(" ")[0] + " " + offers[0] if len(offers) == 1 else line

    def close(self):
        pass


# What is typed before Tab, and what that adds.
COMPLETIONS = [
    ("auger expl", "ain"), ("auger top --so", "rt"), ("auger top --by mo", "dule"),
    ("auger top --format=j", "son"), ("auger top -n 5 my.p", "rof"), ("auger top --focus my.p", ""),
    ("auger top --events 5:15 --format c", "sv"), ("auger top --from cprofile-t", "ext"),
    ("auger export spe", "edscope"), ("auger export -o x spe", "edscope"),
    ("auger export folded my.p", "rof"), ("auger control res", "ume"), ("auger help fla", "me"),
    ("auger record -o my", "_result"), ("auger record --wa", "ll"), ("auger doctor my.p", ""),
    ("auger record -F 99 sha256s", "um"), ("auger record -- sha256s", "um"),
    ("auger record -q cat my.p", "rof"), ("auger record -q cat --wa", ""),
    ("auger sha256s", "um"), ("auger cat my.p", "rof"), ("auger vtune -collect hot", "spots"),
    ("auger flame --bottom", "-up"),
]


def start(shell, share, folder):
    bash = ["bash", "--norc", "-i"]
    if shell == "fish":
        return Fish(share, folder)
    if shell == "zsh":
        return Terminal(["zsh", "-fi"], f"fpath+=('{share}/zsh/site-functions'); bindkey -e; "
                        "unsetopt auto_list; autoload compinit; compinit -uD", folder)
    if shell == "bash":
        return Terminal(bash, f". '{share}/bash-completion/completions/auger'", folder)
    return Terminal(bash, f"XDG_DATA_DIRS='{share}':/usr/share; "
                    ". /usr/share/bash-completion/bash_completion", folder)


@pytest.mark.parametrize("name", ["bash", "bash-completion", "zsh", "fish"])
def test_tab(name, ordinary_user, tmp_path):
    (tmp_path / "my.prof").touch()
    (tmp_path / "my_result").mkdir()
    shell = start(name, ordinary_user.auger.parents[1] / "share", tmp_path)
    try:
        completed = [shell.complete(typed).rstrip("/") for typed, _ in COMPLETIONS]
    finally:
        shell.close()
    assert completed == [typed + added for typed, added in COMPLETIONS]


def test_bash_and_fish_offer_every_option_and_no_other(ordinary_user, options, tmp_path):
    share = ordinary_user.auger.parents[1] / "share"
    expected = [word for command in options for word in sorted(
        {"--help", *(word for spellings, _ in options[command] for word in spellings)})
        if word.startswith("--")]
    script = """. "$0"; for command; do COMP_WORDS=(auger $command --) COMP_CWORD=2; _auger
                printf '%s\\n' "${COMPREPLY[@]}" | LC_ALL=C sort; done"""
    offered = run("bash", "-c", script, share / "bash-completion/completions/auger", *options)
    assert offered.stdout.split() == expected
    offered = Fish(share, tmp_path).offers(*(f"auger {command} --" for command in options))
    assert sorted(offered) == sorted(expected)
