import io

import pytest

from shopbid.config.loader import load_config
from shopbid.config.sample import generated_files


@pytest.fixture
def written(tmp_path):
    return lambda: load_config(tmp_path / "shopbid.yaml").config


@pytest.fixture
def type_in(monkeypatch):
    def at_a_terminal(answers):
        terminal = io.StringIO(answers)
        terminal.isatty = lambda: True
        monkeypatch.setattr("sys.stdin", terminal)

    return at_a_terminal


@pytest.mark.parametrize(("margin", "vat_rate", "shares"), [("25%", "21%", (0.25, 0.21)), ("0", "0", (0, 0))])
def test_the_options_are_written_and_nothing_is_asked(cli, written, type_in, margin, vat_rate, shares):
    type_in("")
    code, printed = cli("init", "--margin", margin, "--vat-rate", vat_rate)
    assert (code, "economics." in printed) == (0, False)
    assert (written().economics.margin, written().economics.vat_rate) == shares


@pytest.mark.parametrize(("answer", "vat_rate"), [("21%", 0.21), ("0", 0)])
def test_a_terminal_is_asked_until_the_answer_is_a_rate(cli, written, type_in, answer, vat_rate):
    type_in(f"21\n\nplenty\n{answer}\n")
    code, printed = cli("init", "--margin", "25%")
    assert (code, written().economics.vat_rate) == (0, vat_rate)
    assert "write 0.21 or 21%" in printed


def test_an_unanswered_question_writes_nothing(cli, type_in, tmp_path):
    type_in("")
    assert cli("init")[0] != 0
    assert not (tmp_path / "shopbid.yaml").exists()


@pytest.mark.parametrize("mistake", [("--vat-rate", "21"), ("--margin", "25"), ("--adapter", "google")])
def test_a_bad_option_is_refused_before_the_question(cli, type_in, tmp_path, mistake):
    type_in("")
    assert cli("init", *mistake)[0] == 2
    assert not (tmp_path / "shopbid.yaml").exists()


@pytest.mark.parametrize("stdin", [io.StringIO("21%\n"), None], ids=["piped", "closed"])
def test_a_script_is_told_to_set_the_rate(cli, written, tmp_path, monkeypatch, stdin):
    monkeypatch.setattr("sys.stdin", stdin)
    code, printed = cli("init", "--margin", "25%")
    assert (code, written().economics.vat_rate) == (0, None)
    assert "Set economics.vat_rate if your listed prices include VAT" in printed
    assert "# vat_rate:" in (tmp_path / "shopbid.yaml").read_text()


def test_no_holdout_is_switched_on(cli, written, tmp_path):
    cli("init")
    assert written().holdout.share == 0
    assert "# share: 0\n" in (tmp_path / "shopbid.yaml").read_text()


def test_only_the_file_adapter_asks_for_the_present_bids(cli):
    assert "shop/out/bids.csv (columns item_id,bid)" in cli("init", "-c", "shop/shopbid.yaml")[1]
    assert "bids.csv" not in cli("init", "--adapter", "google-ads")[1]


def test_the_samples_show_a_margin_and_a_vat_rate():
    for name, text in generated_files().items():
        assert name == "schema.json" or {"  margin: 0.25", "  vat_rate: 0.21"} <= set(text.splitlines())
