"""Regenerate docs/benchmarks.md: `python -m benchmarks` for every section, or name some."""

import importlib
import pkgutil
import re
import sys
from pathlib import Path
from tempfile import gettempdir

from filelock import FileLock

from shopbid.logs import configure_logging

PAGE = Path(__file__).parent.parent / "docs" / "benchmarks.md"


def write_section(name: str, text: str) -> None:
    block = f"<!-- {name} -->\n{text.strip()}\n\nRegenerate with `make bench ONLY={name}`.\n<!-- /{name} -->"
    with FileLock(Path(gettempdir()) / "shopbid-benchmarks.lock"):
        page = PAGE.read_text()
        page, found = re.subn(rf"<!-- {name} -->.*<!-- /{name} -->", lambda _: block, page, flags=re.DOTALL)
        PAGE.write_text(page if found else f"{page}\n{block}\n")


def main() -> None:
    configure_logging("warning")
    modules = [module.name for module in pkgutil.iter_modules([str(Path(__file__).parent)])]
    for name in sys.argv[1:] or [name for name in modules if not name.startswith("_")]:
        text = importlib.import_module(f"benchmarks.{name}").section()
        if text is None:
            print(f"{name} is left as it is: it needs the folder of real shops in REAL_SHOPS", flush=True)
            continue
        print(text, flush=True)
        write_section(name, text)


if __name__ == "__main__":
    main()
