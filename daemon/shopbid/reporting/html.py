"""The report: one HTML file that needs nothing else."""

import re
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from shopbid.config.loader import ConfigFile
from shopbid.contracts.commands import money
from shopbid.contracts.files import replacing
from shopbid.contracts.money import currency_digits
from shopbid.errors import InputError
from shopbid.reporting import steering_wording, wording
from shopbid.reporting.contents import report_contents
from shopbid.reporting.results import Results
from shopbid.run_wording import lift_sentence, lift_verdict, run_summary
from shopbid.runs import Gain
from shopbid.store.store import read_store


@dataclass(frozen=True)
class Headline:
    """What the report's first figures come from."""

    results: Results
    gain: Gain | None


def write_report(config_file: ConfigFile, path: Path, period_days: int = 28) -> Headline:
    """Needs no lock and no adapter, so it works while a cycle runs."""
    if path.is_dir():
        raise InputError(f"{path} is a folder; name a file, such as {path / 'report.html'}")
    with read_store(config_file.config.state_dir) as store:
        contents = report_contents(store, config_file.config, period_days)
    template = _environment(currency_digits(contents["currency"])).get_template("report.html")
    page = template.render(contents, wording=wording, steering_wording=steering_wording)
    try:
        with replacing(path) as scratch:
            scratch.write_text(page, encoding="utf-8")
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}; name another file") from None
    return Headline(contents["results"], contents["gain"])


def _realised_roas(sums: pd.Series) -> str:
    """As Google Ads counts it, or in revenue where the conversions carry no value."""
    value = sums["conversion_value"] or sums["revenue"]
    return steering_wording.roas(value / sums["cost"] if sums["cost"] else None)


@cache
def _environment(digits: int) -> Environment:
    environment = Environment(
        loader=PackageLoader("shopbid.reporting"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "money": partial(money, digits=digits),
        "whole": partial(money, digits=0),
        "signed": partial(wording.signed, digits=digits),
        "day": lambda day: f"{day.day} {day:%B %Y}",
        "short_day": lambda day: f"{day.day} {day:%B}",
        "capitalised": wording.capitalised,
        "roas": steering_wording.roas,
        "realised_roas": _realised_roas,
        "counted": wording.counted,
        "summary": run_summary,
        "verdict": lift_verdict,
        "sentence": lift_sentence,
        "with_code": lambda text: Markup(re.sub("`([^`]+)`", r"<code>\1</code>", escape(text))),
    }
    return environment
