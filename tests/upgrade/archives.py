"""The format-1 states that `write_fixtures.py` made."""

import json
import tarfile
from pathlib import Path

from tests.upgrade.shops import SHOPS

NAMES = tuple(SHOPS)
FACTS = "facts.json"


def archive_path(name):
    return Path(__file__).parent / "format_1" / f"{name}.tar.xz"


def unpack(name, folder):
    """Fill `folder` with `shopbid.yaml`, `state/` and the inputs, on the morning of the next cycle (`shop.today`).

    Enter the shop that is returned to start its platform; child processes can reach that too. No command
    has touched the state yet. `shop.facts["released"]` holds what the release printed.
    """
    with tarfile.open(archive_path(name)) as archive:
        archive.extractall(folder, filter="data")
    return SHOPS[name](folder, json.loads((folder / FACTS).read_text()))
