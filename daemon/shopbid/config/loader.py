"""Read the YAML into the models, and report every mistake at once with its key path and line."""

import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from hashlib import sha256
from pathlib import Path
from typing import Any, get_args

import yaml
from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from shopbid.config.mistakes import mistake
from shopbid.config.models import Config, Limits, Policy
from shopbid.contracts.spelling import suggest
from shopbid.errors import InputError
from shopbid.plugins import Group, load_plugin

KeyPath = tuple[str | int, ...]
Problem = tuple[KeyPath, str]

MAX_CONFIG_BYTES = 8_000_000
NEEDS_MAX_BID = "live needs limits.max_bid, the most that you would ever pay for a click"
_MAX_VALUES = 1_000_000
_MAX_DEPTH = 20
_MAX_PROBLEMS = 100
_TOO_LONG = f"over {MAX_CONFIG_BYTES // 10**6} MB"
_TOO_DEEP = f"the config nests too deep, past {_MAX_DEPTH} levels; check its brackets and aliases"
_NULLS = ("", "~", "null", "Null", "NULL")
_PLUGIN_KEYS: dict[str, Group] = {"adapter": "adapters", "strategy": "strategies"}


@dataclass(frozen=True)
class ConfigFile:
    path: Path
    config: Config

    @property
    def folder(self) -> Path:
        return self.path.parent

    @property
    def digest(self) -> str:
        """Changes with any setting that a cycle depends on."""
        unrelated = {"schedule", "metrics", "notifications", "keep_plans_days"}
        return sha256(self.config.model_dump_json(exclude=unrelated).encode()).hexdigest()


def load_config(path: Path, *, check_plugins: bool = True) -> ConfigFile:
    """Without `check_plugins` no plugin is imported, which keeps commands that need none quick."""
    path = path.absolute()
    document = _Document(path)
    config, problems = _validated(Config, document.data, path.parent, check_plugins)
    problems = document.problems + problems + list(_unsafe_live_mode(document.data))
    if config is None or problems:
        listed = problems[:_MAX_PROBLEMS]
        located = sorted((document.line_of(key_path), _dotted(key_path), text) for key_path, text in listed)
        lines = [f"{path}, line {line}: {key}: {text}" for line, key, text in located]
        more = len(problems) - len(listed)
        raise InputError("\n".join(lines) + f"\nand {more:,} more" * bool(more))
    return ConfigFile(path, config)


def state_dir_despite_mistakes(path: Path) -> Path:
    """Of a config that `load_config` refuses. Where that is no valid YAML, this setting's line is read alone."""
    try:
        data = _Document(path).data
    except InputError:
        if not (path.is_file() and os.access(path, os.R_OK)):
            raise
        line = re.search(rb"(?m)^[^#\w\n]*state_dir *:.*", config_bytes(path))
        data = _Document(path, line[0]).data if line else {}
    settings = {"adapter": "unread", "state_dir": data.get("state_dir")}
    config, _ = _validated(Config, settings, path.absolute().parent, check_plugins=False)
    if config is None:
        raise InputError(f"{path}: state_dir should be the name of a folder")
    return config.state_dir


def with_limits(config_file: ConfigFile, options: Mapping[str, str | None]) -> ConfigFile:
    """With the options of a command, where given, in place of the config's limits of the same names."""
    config = config_file.config
    typed = {key: None if text in _NULLS[1:] else text for key, text in options.items() if text is not None}
    limits, problems = _parsed(Limits, config.limits.model_dump() | typed, config_file.folder, ())
    if limits is None:
        raise InputError(
            "\n".join(f"--{_dotted(key_path).replace('_', '-')}: {text}" for key_path, text in problems)
        )
    return replace(config_file, config=config.model_copy(update={"limits": limits}))


def config_bytes(path: Path) -> bytes:
    """No more than it takes to tell that the file is too long."""
    with path.open("rb") as file:
        return file.read(MAX_CONFIG_BYTES + 1)


def parse_policy(settings: Mapping[str, Any]) -> Policy:
    """The same checks for a mapping. The daemon's own sections may be present, and are not looked at."""
    daemon_only = Config.model_fields.keys() - Policy.model_fields.keys()
    data = {key: value for key, value in settings.items() if key not in daemon_only}
    policy, problems = _validated(Policy, data, Path(), check_plugins=True)
    if policy is None or problems:
        raise InputError("\n".join(f"config: {_dotted(key_path)}: {text}" for key_path, text in problems))
    return policy


class _Document:
    """The YAML as mappings, lists and text. The models alone say what is a number, so 0017 and 12:30 stay."""

    def __init__(self, path: Path, part: bytes = b"") -> None:
        self.path = path
        self.problems: list[Problem] = []
        self._lines: dict[KeyPath, int] = {(): 1}
        try:
            content = part or config_bytes(path)
            self._refuse_oversized(content)
            root = yaml.compose(content, yaml.CBaseLoader)
        except FileNotFoundError:
            raise InputError(
                f"{path} does not exist; name the config with -c, or run `shopbid init`"
            ) from None
        except OSError as error:
            raise InputError(f"{path} cannot be read: {error.strerror}") from None
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else 1
            remedy = "use plain spaces (no tabs or no-break spaces), and quote text that holds : or #"
            raise InputError(f"{path}, line {line}: not valid YAML ({error.problem}); {remedy}") from None
        except yaml.YAMLError:
            raise InputError(f"{path} is not YAML in UTF-8; save it with that encoding") from None
        if not isinstance(root, yaml.MappingNode):
            raise InputError(f"{path} holds no `key: value` settings; `shopbid init` writes an example")
        self.data: dict[str, Any] = self._plain(root, ())

    def line_of(self, key_path: KeyPath) -> int:
        return self._lines.get(key_path) or self.line_of(key_path[:-1])

    def _refuse_oversized(self, content: bytes) -> None:
        """Before anything is built, and with each alias counted as all that it stands for."""
        if len(content) > MAX_CONFIG_BYTES:
            raise InputError(f"{self.path} is {_TOO_LONG}; move margins to economics.sheet")
        values = characters = 0
        anchored: dict[str | None, tuple[int, int]] = {}
        opened: list[tuple[str | None, int, int]] = []
        for event in yaml.parse(content, yaml.CBaseLoader):
            if isinstance(event, yaml.ScalarEvent):
                anchored[event.anchor] = 1, len(event.value)
                values, characters = values + 1, characters + len(event.value)
            elif isinstance(event, yaml.AliasEvent):
                more_values, more_characters = anchored.get(event.anchor, (0, 0))
                values, characters = values + more_values, characters + more_characters
            elif isinstance(event, yaml.CollectionStartEvent):
                opened.append((event.anchor, values, characters))
                values += 1
                # The parser's own recursion has no limit.
                if len(opened) > _MAX_DEPTH:
                    raise self._refusal(event, _TOO_DEEP)
            elif isinstance(event, yaml.CollectionEndEvent):
                anchor, values_before, characters_before = opened.pop()
                anchored[anchor] = values - values_before, characters - characters_before
            if values > _MAX_VALUES or characters > MAX_CONFIG_BYTES:
                size = f"over {_MAX_VALUES:,} keys and values" if values > _MAX_VALUES else _TOO_LONG
                raise self._refusal(
                    event,
                    f"with its aliases written out, the config is {size}; move margins to economics.sheet",
                )

    def _refusal(self, place: yaml.Node | yaml.Event, text: str) -> InputError:
        line = place.start_mark.line + 1 if place.start_mark else 1
        return InputError(f"{self.path}, line {line}: {text}")

    def _plain(self, node: yaml.Node, key_path: KeyPath) -> Any:
        self._lines.setdefault(key_path, node.start_mark.line + 1)
        if len(key_path) > _MAX_DEPTH:
            raise self._refusal(node, _TOO_DEEP)
        if isinstance(node, yaml.ScalarNode):
            return None if node.value in _NULLS and not node.style else node.value
        if isinstance(node, yaml.SequenceNode):
            return [self._plain(item, (*key_path, index)) for index, item in enumerate(node.value)]
        mapping: dict[str, Any] = {}
        for key_node, value in node.value:
            if not isinstance(key_node, yaml.ScalarNode):
                raise self._refusal(
                    key_node, "a list or mapping is used as a key; write a setting's name there"
                )
            key = key_node.value
            here = (*key_path, key)
            if key in mapping:
                self.problems.append((here, f"is also set on line {self._lines[here]}; keep one of the two"))
            self._lines[here] = key_node.start_mark.line + 1
            if value.value == "" and not value.style and key_path == ("limits",):
                self.problems.append((here, "has no value; give one, or write null to lift this limit"))
            mapping[key] = self._plain(value, here)
        return mapping


def _validated[Model: BaseModel](
    model: type[Model], data: Mapping[str, Any], folder: Path, check_plugins: bool
) -> tuple[Model | None, list[Problem]]:
    # A section whose every line is commented out reads as null.
    data = {key: value for key, value in data.items() if value is not None or key not in model.model_fields}
    for key in _PLUGIN_KEYS.keys() & data.keys():
        if isinstance(data[key], str):
            data[key] = {"name": data[key]}
    result, problems = _parsed(model, data, folder, ())
    for key, group in _PLUGIN_KEYS.items() if check_plugins else ():
        choice = data.get(key)
        if isinstance(choice, Mapping) and isinstance(choice.get("name"), str):
            try:
                options = load_plugin(group, choice["name"]).Options
            except InputError as error:
                problems.append(((key, "name"), str(error)))
                continue
            problems += _parsed(options, {k: v for k, v in choice.items() if k != "name"}, folder, (key,))[1]
    return result, problems


def _parsed[Model: BaseModel](
    model: type[Model], data: Any, folder: Path, prefix: KeyPath
) -> tuple[Model | None, list[Problem]]:
    try:
        return model.model_validate(data, context={"folder": folder}), []
    except ValidationError as failure:
        # Finding a remedy is slow, and is spared for the mistakes that will only be counted.
        return None, [
            ((*prefix, *error["loc"]), _wording(model, error) if number < _MAX_PROBLEMS else error["msg"])
            for number, error in enumerate(failure.errors())
        ]


def _unsafe_live_mode(data: Mapping[str, Any]) -> Iterator[Problem]:
    def has(section: str, key: str) -> bool:
        return isinstance(settings := data.get(section), Mapping) and bool(settings.get(key))

    # An account that is steered may take no bids, which only a cycle can tell.
    if data.get("mode") == "live" and not (has("limits", "max_bid") or has("adapter", "target_campaigns")):
        yield ("mode",), NEEDS_MAX_BID


def _wording(model: type[BaseModel], error: ErrorDetails) -> str:
    if error["type"] != "extra_forbidden":
        return mistake(error)
    if (key := str(error["loc"][-1])).rstrip("%").isdigit():
        return "is no setting; write decimals with a point, as in 2.50"
    return f"is no setting; {suggest(key, _keys_at(model, error['loc'][:-1]))}"


def _keys_at(annotation: Any, key_path: KeyPath) -> list[str]:
    if not (isinstance(annotation, type) and issubclass(annotation, BaseModel)):
        return [key for inner in get_args(annotation) for key in _keys_at(inner, key_path)]
    names = [part for part in key_path if isinstance(part, str)]
    if not names:
        return list(annotation.model_fields)
    field = annotation.model_fields.get(names[0])
    return _keys_at(field.annotation, tuple(names[1:])) if field else []


def _dotted(key_path: KeyPath) -> str:
    parts = (part for part in key_path if part != "[key]")
    return "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in parts).lstrip(".")
