"""The commented sample configs and the JSON Schema, from the models. `python -m` this to refresh config/."""

import json
import sys
from collections.abc import Iterator, Mapping
from datetime import time
from pathlib import Path
from textwrap import wrap
from typing import Any, get_args, get_origin

import yaml
from pydantic import BaseModel
from pydantic.fields import FieldInfo
from pydantic.json_schema import models_json_schema

from shopbid.config.models import Config
from shopbid.plugins import Group, installed, load_plugin

_FIRST_KEYS = (
    "mode",
    "state_dir",
    "adapter",
    "account",
    "economics",
    "limits",
    "holdout",
    "strategy",
    "schedule",
)


def sample_config(adapter: str, **economics: float) -> str:
    """Settings that must be given are written out; the rest are comments that show a default or an example."""
    chosen: dict[str, Any] = {"mode": "dry-run", "economics": economics}
    plugins: dict[str, tuple[Group, str]] = {
        "adapter": ("adapters", adapter),
        "strategy": (
            "strategies",
            Config.model_fields["strategy"].get_default(call_default_factory=True).name,
        ),
    }
    blocks = ["# shopbid's config. The daemon picks up edits by itself; `shopbid check` tests them first."]
    for key in dict.fromkeys([*_FIRST_KEYS, *Config.model_fields]):
        field = Config.model_fields[key]
        if key in plugins:
            group, name = plugins[key]
            options = _section(load_plugin(group, name).Options, {})
            lines = [*_comment(field), f"{key}:", *_indented([f"name: {name}", *options])]
        else:
            lines = list(_setting(key, field, chosen))
        blocks.append("\n".join(lines))
    return "\n\n".join(blocks) + "\n"


def _section(model: type[BaseModel], chosen: Mapping[str, Any]) -> list[str]:
    return [line for key, field in model.model_fields.items() for line in _setting(key, field, chosen)]


def _setting(key: str, field: FieldInfo, chosen: Mapping[str, Any]) -> Iterator[str]:
    default = None if field.is_required() else field.get_default(call_default_factory=True)
    model = _model_in(field.annotation)
    if isinstance(default, BaseModel):
        yield from (*_comment(field), f"{key}:", *_indented(_section(type(default), chosen.get(key, {}))))
    elif model:
        shown = sorted(model.model_fields.items(), key=lambda entry: not entry[1].is_required())
        example = _yaml({name: _example(inner) for name, inner in shown if inner.examples})
        keys = f" Keys: {', '.join(model.model_fields)}."
        yield from _comment(field, keys)
        yield from (
            (f"# {key}:", f"#   - {example}")
            if get_origin(field.annotation) is tuple
            else (f"# {key}: {example}",)
        )
    elif key in chosen or field.is_required():
        yield from (*_comment(field), f"{key}: {_yaml(chosen.get(key, _example(field)))}")
    elif default in (None, (), {}):
        yield from (*_comment(field, " Unset by default."), f"# {key}: {_yaml(_example(field))}")
    else:
        yield from (*_comment(field), f"# {key}: {_yaml(default)}")


def _model_in(annotation: Any) -> type[BaseModel] | None:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation
    return next(filter(None, map(_model_in, get_args(annotation))), None)


def _example(field: FieldInfo) -> Any:
    return field.examples[0] if field.examples else None


def _comment(field: FieldInfo, addition: str = "") -> list[str]:
    return [f"## {line}" for line in wrap(f"{field.description or ''}{addition}", 100)]


def _indented(lines: list[str]) -> list[str]:
    return [f"  {line}" for line in lines]


def _yaml(value: Any) -> str:
    if isinstance(value, time):
        return f'"{value:%H:%M}"'
    plain = json.loads(json.dumps(value, default=str))
    return yaml.safe_dump([plain], default_flow_style=True, width=1000, sort_keys=False).strip()[1:-1]


def json_schema() -> dict[str, Any]:
    """With the options of every installed adapter and strategy."""
    groups: dict[str, Group] = {"adapter": "adapters", "strategy": "strategies"}
    options = {
        (key, name): load_plugin(group, name).Options
        for key, group in groups.items()
        for name in installed(group)
    }
    references, bundle = models_json_schema(
        [(model, "validation") for model in dict.fromkeys([Config, *options.values()])]
    )
    definitions = bundle["$defs"]

    def definition(model: type[BaseModel]) -> dict[str, Any]:
        return dict(definitions[references[model, "validation"]["$ref"].rpartition("/")[2]])

    schema = definition(Config)
    for key in groups:
        choices = []
        for name, choice in (
            (name, definition(model)) for (owner, name), model in options.items() if owner == key
        ):
            choice["properties"] = {"name": {"const": name}, **choice.get("properties", {})}
            choices.append(choice | {"required": ["name", *choice.get("required", [])]})
        schema["properties"][key] = {"description": Config.model_fields[key].description, "oneOf": choices}
    # A section whose settings are all comments reads as null.
    schema["properties"] = {
        key: {"description": value.get("description"), "anyOf": [{"$ref": value["$ref"]}, {"type": "null"}]}
        if "$ref" in value
        else value
        for key, value in schema["properties"].items()
    }
    text = json.dumps([schema, definitions])
    used = {name: value for name, value in definitions.items() if f'"#/$defs/{name}"' in text}
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **schema, "$defs": used}


def generated_files() -> dict[str, str]:
    samples = {
        f"{name}.example.yaml": sample_config(name, margin=0.25, vat_rate=0.21)
        for name in ("file", "google-ads", "mock")
    }
    return samples | {"schema.json": json.dumps(json_schema(), indent=2) + "\n"}


if __name__ == "__main__":
    for file_name, content in generated_files().items():
        Path(sys.argv[1], file_name).write_text(content, encoding="utf-8")
