"""Find the examples in a page, and run the shell ones in a real bash whose `shopbid` calls back into this process."""

import re
import shlex
import shutil
import subprocess
from pathlib import Path
from textwrap import dedent
from typing import NamedTuple

_FENCED = re.compile(r"^( *)```(\w*)\n(.*?)^\1```", re.MULTILINE | re.DOTALL)
_SHELLS = ("sh", "bash", "shell", "console")
_LOOKS_LIKE_SHELL = re.compile(r"^(\$|shopbid|make|pip|docker|kubectl|curl|sudo) ", re.MULTILINE)
# No other program is found, so an example that needs one fails until it is listed.
_PROGRAMS = ("cat", "cp", "head", "mkdir")

# A process for each command would spend most of a minute on imports alone.
_PRELUDE = """
set -eo pipefail
exec 3>&1 4<&0 1>&2 </dev/null
shopbid() { printf '%q ' "$PWD" "$@" >&3; echo >&3; read -r -u 4 code; return "$code"; }
"""


class Block(NamedTuple):
    language: str
    text: str

    @property
    def script(self):
        """Empty unless it is for a shell."""
        if self.language == "console":
            return "".join(re.findall(r"^\$ (.*\n)", self.text, re.MULTILINE))
        unlabelled = self.language in ("", "text") and _LOOKS_LIKE_SHELL.search(self.text)
        return self.text if self.language in _SHELLS or unlabelled else ""


def blocks(page):
    return [Block(language, dedent(text)) for _, language, text in _FENCED.findall(page.read_text())]


def run_script(script, shopbid, programs_folder):
    """`shopbid` gets a folder and arguments, and gives the exit code. This gives bash's, and what it printed."""
    if not programs_folder.exists():
        programs_folder.mkdir()
        for name in _PROGRAMS:
            (programs_folder / name).symlink_to(shutil.which(name))
    log = programs_folder / "output"
    with (
        log.open("w") as output,
        subprocess.Popen(
            [shutil.which("bash"), "-c", _PRELUDE + script],
            env={"PATH": str(programs_folder)},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=output,
            text=True,
        ) as bash,
    ):
        for line in bash.stdout:
            folder, *arguments = shlex.split(line)
            print(shopbid(Path(folder), arguments), file=bash.stdin, flush=True)
    return bash.returncode, log.read_text()
