"""A config that is small on disk and huge once its aliases are written out, and one that is just huge."""

import subprocess
import sys

import pytest

from shopbid.config import loader
from shopbid.errors import InputError


def doubling(entry, levels=12):
    """Each level names the one before it nine times."""
    lines = [f"l{level + 1}: &l{level + 1} {entry.replace('@', f'*l{level} ')}" for level in range(levels)]
    return "\n".join(["l0: &l0 [x]", *lines, ""])


def load(folder, text):
    (folder / "shopbid.yaml").write_text(f"adapter: mock\n{text}")
    return loader.load_config(folder / "shopbid.yaml", check_plugins=False).config


def test_aliases_as_keys_do_not_hang_the_command(tmp_path):
    (tmp_path / "shopbid.yaml").write_text(
        "? " + doubling("[" + "@," * 9 + "]").replace("\n", "\n  ") + "\n: 1"
    )
    command = [sys.executable, "-m", "shopbid", "check"]
    ended = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=30)
    assert ended.returncode == 2
    assert "1,000,000 keys and values" in ended.stderr


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (doubling("{" + "a: @," * 9 + "}", levels=6), "1,000,000 keys and values"),
        (f"a: &a {'x' * 100_000}\nb: [{'*a,' * 100}]", "over 8 MB"),
        ("a: " + "[\n" * 200_000, "line 21: .* 20 levels"),
        ("l0: &l0 x\n" + doubling("[@]", levels=30).partition("\n")[2], "20 levels"),
        ("a: &a [x]\n*a : 1", "line 2: .* as a key"),
    ],
    ids=["repeated keys", "repeated text", "nested", "nested by aliases", "list as key"],
)
def test_a_config_past_a_limit_is_refused(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        load(tmp_path, text)


def test_a_flood_of_mistakes_is_cut_short(tmp_path):
    with pytest.raises(InputError, match="and 200 more") as refusal:
        load(tmp_path, "".join(f"key{number}: 1\n" for number in range(300)))
    assert len(str(refusal.value).splitlines()) == 101


def test_aliases_still_save_typing(tmp_path):
    config = load(tmp_path, "overrides: [{match: &m {brand: [a, b]}, margin: 1%}, {match: *m, margin: 2%}]")
    assert [rule.match for rule in config.overrides] == [{"brand": ("a", "b")}] * 2
