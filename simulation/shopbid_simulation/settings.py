"""Settings given on the command line, such as `ucb1:variant=original,arms=[0.1,0.2]`."""

import re
from collections.abc import Mapping
from typing import Any

import yaml
from pydantic import BaseModel, ValidationError

from shopbid.config.mistakes import mistake
from shopbid.contracts.spelling import suggest
from shopbid.errors import InputError


def parse_settings(text: str) -> dict[str, Any]:
    """`key=value` pairs between commas. Values stay text, as in the config, for the models to convert."""
    try:
        settings = yaml.load("{" + re.sub(r"(\w)=", r"\1: ", text) + "}", yaml.BaseLoader)
    except yaml.YAMLError, RecursionError:
        settings = None
    if not isinstance(settings, dict) or "" in settings.values():
        raise InputError(f"cannot read {text!r}; write settings like variant=original,arms=[0.1,0.2]")
    return {key: None if value == "null" else value for key, value in settings.items()}


def parse_choice(text: str) -> tuple[str, dict[str, Any]]:
    """A name, with optional settings after a colon."""
    name, _, settings = text.partition(":")
    return name, parse_settings(settings)


def validated[Model: BaseModel](model: type[Model], settings: Mapping[str, Any], owner: str) -> Model:
    try:
        return model.model_validate(settings)
    except ValidationError as failure:
        problems = []
        for error in failure.errors():
            key = ".".join(map(str, error["loc"]))
            text = mistake(error)
            if error["type"] == "extra_forbidden":
                known = suggest(key, model.model_fields) if model.model_fields else "leave it out"
                text = f"is no setting; {known}"
            problems.append(" ".join(filter(None, (f"{owner}:", key, text))))
        raise InputError("\n".join(problems)) from None
