"""No error that a user sees speaks Python."""

import json
import re

import pytest

from shopbid.config.loader import load_config
from shopbid.config.models import Config
from shopbid.errors import InputError
from shopbid_adapters.files.options import FileOptions
from shopbid_adapters.google_ads.options import GoogleAdsOptions
from tests.core.scripted import day

PYTHON = re.compile(
    r"<class|\w+Error|Traceback|None|np\.|\[key\]|Input |Value error|a valid |"
    r"\b(?i:tuple|dict|dictionary|str|string|int|integer|float|boolean|datetime)\b"
)


def every_key(model, value):
    settings = {}
    for name, field in model.model_fields.items():
        inner = getattr(field.annotation, "model_fields", None)
        settings[name] = every_key(field.annotation, value) if inner else value
    return settings


@pytest.mark.parametrize(
    "value", ["abc", "1.5", "1e999", "2026-13-45", "~no-user/x", [], {}, [[1]], {"a": "b"}]
)
def test_a_wrong_value_under_any_key(tmp_path, value):
    for name, options in (("file", FileOptions), ("google-ads", GoogleAdsOptions)):
        settings = every_key(Config, value) | {"adapter": {"name": name} | every_key(options, value)}
        (path := tmp_path / "shopbid.yaml").write_text(json.dumps(settings))
        with pytest.raises(InputError) as refusal:
            load_config(path)
        assert not PYTHON.findall(str(refusal.value).replace(str(path), ""))


@pytest.mark.parametrize(
    "arguments", ["plan --rows x", "status --runs 0", "show x", "simulate --limits max_changes=x"]
)
def test_a_wrong_option(cli, arguments):
    code, printed = cli(*arguments.split())
    assert (code, PYTHON.findall(printed)) == (2, [])


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        (RuntimeError("no tide table"), "no tide table"),
        (PermissionError(13, "Permission denied", "tides.csv"), "tides.csv: Permission denied"),
        (MemoryError(), "out of memory"),
        (TypeError("'NoneType' object is not callable"), "of test_plain_errors.py"),
    ],
)
def test_a_fault_that_nobody_foresaw(stage, cli, monkeypatch, fault, words):
    def fail(*_):
        raise fault

    stage.target = fail
    in_strategy = cli("plan", "--date", day(0))
    monkeypatch.setattr("tests.core.scripted.ScriptedAdapter.catalog", fail)
    for code, printed in (in_strategy, cli("plan"), (1, stage.run().error)):
        assert (code, words in printed, PYTHON.findall(printed)) == (1, True, [])


@pytest.mark.parametrize("line", ["history_days: {}", "notifications:\n  weekly_summary: {}"])
def test_a_receivers_url_in_the_config_is_not_quoted(tmp_path, line):
    (path := tmp_path / "shopbid.yaml").write_text(f"adapter: mock\n{line.format('slack://Zq7/hunter2')}\n")
    with pytest.raises(InputError, match=r"'slack://\.\.\.'") as refusal:
        load_config(path)
    assert "hunter2" not in str(refusal.value)
