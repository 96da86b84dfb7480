"""Every shell example in the README and the docs runs, in its page's order, or is listed with a reason."""

import io
from contextlib import chdir
from pathlib import Path

import pytest
import stamina
import yaml

from shopbid.cycle.connect import Platform
from tests.core.conftest import cli
from tests.docs import scenes
from tests.docs.shell import Block, blocks, run_script

__all__ = ["cli"]

ROOT = Path(__file__).parents[2]
PAGES = {
    str(page.relative_to(ROOT)): blocks(page)
    for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md")))
}

# By page and the start of the block.
NOT_RUN = {
    ("README.md", "make demo"): "it installs packages, and then runs the tests",
    ("docs/deploy.md", "useradd --system"): "it needs root and systemd",
    ("docs/deploy.md", "sudo -u shopbid"): "it needs the user and the folders of the systemd install",
    ("docs/deploy.md", "docker compose -f deploy/compose.yaml up"): "it needs Docker, and pulls images",
    ("docs/deploy.md", "docker build"): "it needs a registry and a Kubernetes cluster",
}
# The rest of its block runs.
INSTALLATION = "pip install /path/to/shopbid"

# These take minutes as written, so an example with one of these words gets further options. The last of two counts,
# and all that is written is still parsed. A TAC game has only one length.
SHORTENED = {
    "demo": "--days 1 --products 60",
    "tac": "--runs 1 --jobs 1",
    "rival": "--market rival:products=200 --days 2 --runs 1 --jobs 1",
    "simulate": "--days 2 --runs 1 --jobs 1",
}

SCENES = {
    "README.md": scenes.downloads,
    "docs/files.md": scenes.configured_downloads,
    "docs/guides/files.md": scenes.downloads,
    "docs/guides/manual-cpc.md": scenes.manual_account,
    "docs/guides/performance-max.md": scenes.automated_account,
    "docs/methods.md": scenes.new_shop,
    "docs/monitoring.md": scenes.daemon,
    "docs/simulation.md": scenes.new_shop,
    "docs/tac.md": scenes.new_shop,
}


def listings(page, block):
    return [(name, start) for name, start in NOT_RUN if name == page and block.script.startswith(start)]


def runs(page, block):
    return bool(block.script) and not listings(page, block)


def set_keys(path, text):
    """As the reader of a guide does. The accounts have no older reports, so asking for them only takes time."""
    config = yaml.safe_load(path.read_text()) | {"history_days": 30}
    for key, value in yaml.safe_load(text).items():
        config[key] = (config.get(key) or {}) | value if isinstance(value, dict) else value
    path.write_text(yaml.safe_dump(config))


@pytest.fixture
def shell(cli, tmp_path_factory, monkeypatch):
    """Gives a script's exit code and all that was printed. Each question is answered with yes."""
    monkeypatch.setattr(Platform, "today", lambda _, named_day=None: named_day or scenes.TODAY)
    monkeypatch.delenv("SHOPBID_NOTIFY_URLS", raising=False)
    programs = tmp_path_factory.mktemp("shell") / "bin"

    def run(script):
        transcript = []

        def shopbid(folder, arguments):
            shorter = next((options for word, options in SHORTENED.items() if word in arguments), "")
            monkeypatch.setattr("sys.stdin", io.StringIO("y\n"))
            with chdir(folder):
                code, printed = cli(*arguments, *shorter.split())
            transcript.append(f"$ shopbid {' '.join(arguments)}\n{printed}")
            return code

        code, printed = run_script(script.replace(INSTALLATION, ":"), shopbid, programs)
        return code, "".join(transcript) + printed

    with stamina.set_testing(True, attempts=10, cap=True):
        yield run


@pytest.mark.parametrize("page", [page for page in PAGES if any(runs(page, block) for block in PAGES[page])])
def test_a_pages_examples_run(page, shell, tmp_path):
    with SCENES.get(page, scenes.running_shop)(tmp_path) as scene:
        is_guide = page.startswith("docs/guides/")
        is_live, first = False, is_guide and scene.account()
        for block in PAGES[page]:
            if is_guide and block.language == "yaml":
                set_keys(tmp_path / "shopbid.yaml", block.text)
                is_live |= "mode: live" in block.text
            elif runs(page, block):
                code, printed = shell(scene.prelude + block.script)
                print(printed)
                assert code == 0, printed
                if is_guide:
                    is_undone = "rollback" in block.script or "release" in block.script
                    assert (scene.account() != first) == (is_live and not is_undone), printed


def test_each_listing_stands_for_exactly_one_block():
    found = [listing for page in PAGES for block in PAGES[page] for listing in listings(page, block)]
    assert sorted(found) == sorted(NOT_RUN)


@pytest.mark.parametrize("text", ["docker ps\n", "shopbid plan --no-such-option\nshopbid --version\n"])
def test_a_wrong_or_unlisted_example_fails_even_without_a_label(shell, text):
    assert shell(Block("", text).script)[0] != 0
