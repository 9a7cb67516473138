"""Read a config: check it against the schema, and resolve what one table says of another."""

import contextlib
import re
import shlex
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from c4py.config.schema import CompilerTable, Root, SuppressTable
from c4py.config.settings import VERSION, Config, Entry, Limits, NamedMachine, Suppression
from c4py.config.source import TomlFile
from c4py.config.values import suggestion
from c4py.finding.cause import RootCause, Witness
from isolate.llm.settings import Settings
from isolate.settings import Isolating, OwnBuild
from litmus.capabilities import Capabilities
from litmus.errors import InputError
from litmus.files import read_text
from litmus.records import Invalid, convert, dotted, first_fault
from targets.compilers.choose import parse_machine
from targets.compilers.family import Family, define_family, family_named


def read_config(path: Path) -> Config:
    return parse_config(read_text(path), path)


def parse_config(text: str, path: Path) -> Config:
    file = TomlFile(path, text)
    values = file.values()
    try:
        # A later version may have other keys, so this comes first.
        if type(version := values.get("version")) is int and version != VERSION:
            raise Invalid(
                ("version",), f"the config has version {version}; this c4py reads version {VERSION}"
            )
        return _config(Root.model_validate(values, context=file), file)
    except ValidationError as error:
        fault = first_fault(error)
    except Invalid as error:
        fault = error
    raise InputError(str(fault), str(path), file.line(fault.path))


@contextlib.contextmanager
def _at(*keys: str | int) -> Iterator[None]:
    """Blame this key for an error."""
    try:
        yield
    except InputError as error:
        raise Invalid(keys, f"{dotted(keys)}: {error.cause}") from None


def _config(root: Root, file: TomlFile) -> Config:
    builds = (OwnBuild(file.resolve_command(b.cc), b.source, b.build) for b in root.isolate.builds)
    config = Config(
        tests=tuple(root.tests),
        model=str(file.resolve(root.model)) if root.model.endswith(".cat") else root.model,
        seconds=root.time,
        seed=root.seed,
        out=root.out,
        scheduler=root.scheduler,
        machines={
            name: NamedMachine(each.address, str(each.ssh_config) if each.ssh_config else None)
            for name, each in root.machines.items()
        },
        workers={parse_machine(m.address).host.name: m.workers for m in root.machines.values() if m.workers},
        variants=root.variants,
        feedback=root.feedback,
        steps=root.transforms.steps,
        weights=_weights(root.transforms.weights),
        limits=Limits(**dict(root.limits)),
        suppressions=tuple(_suppression(index, each, file) for index, each in enumerate(root.suppress)),
        isolating=replace(Isolating(**dict(root.isolate)), builds=tuple(builds)),
        llm=Settings(**dict(root.llm)) if root.llm else None,
    )
    families = {name: _family(name, values) for name, values in root.families.items()}
    entries: dict[str, Entry] = {}
    for index, table in enumerate(root.compilers):
        entry = _entry(index, table, config, families, file)
        if entries.setdefault(entry.target.name, entry) is not entry:
            cause = f"{entry.target.name} is listed twice; give one entry several flag_sets"
            raise Invalid(("compilers", index, "cc"), cause)
    return replace(config, entries=tuple(entries.values()))


def _suppression(index: int, table: SuppressTable, file: TomlFile) -> Suppression:
    return Suppression(
        table.id,
        table.kind,
        _pattern(table.title),
        _pattern(table.cc),
        convert(RootCause, table.cause.model_dump(), "cause") if table.cause else None,
        convert(Witness, table.witness.model_dump(), "witness") if table.witness else None,
        table.finding,
        str(table.reason or ""),
        table.url,
        str(file.path),
        file.line(("suppress", index)),
    )


def _pattern(text: str) -> re.Pattern[str] | None:
    return re.compile(text) if text else None


def _family(name: str, values: Mapping[str, Any]) -> Family:
    for key, value in values.items():  # one at a time, to learn which line is wrong
        try:
            define_family(name, {key: value})
        except InputError as error:
            raise Invalid(("families", name, key), error.cause) from None
    return define_family(name, values)


def _entry(
    index: int, table: CompilerTable, config: Config, families: Mapping[str, Family], file: TomlFile
) -> Entry:
    with _at("compilers", index, "machine"):
        target = config.target(table.cc, table.machine, table.compile == "there")
    if table.family is not None:
        with _at("compilers", index, "family"):
            target = replace(target, family=families.get(table.family) or family_named(table.family))
    baseline = table.baseline.strip()
    if target.host == "local":
        target, baseline = replace(target, cc=file.resolve_command(table.cc)), file.resolve_command(baseline)
    flag_sets = tuple(tuple(shlex.split(flags)) for flags in table.flag_sets)
    return Entry(target, table.weight, flag_sets, table.random_flags, baseline, tuple(table.methods))


def _weights(weights: Mapping[str, float]) -> Mapping[str, float]:
    if not weights:
        return {}
    from transforms import CATALOGUE, resolve_weights

    names = ["*", *sorted({each.family for each in CATALOGUE.values()}), *CATALOGUE]
    for name in weights:
        if name not in names:
            keys = ("transforms", "weights", name)
            raise Invalid(keys, f"unknown key {dotted(keys)!r}; {suggestion(name, names)}")
    try:
        resolve_weights(weights, Capabilities())
    except InputError as error:
        cause = f"{error.cause}; to grow nothing, set transforms.steps = 0"
        raise Invalid(("transforms", "weights", "*"), cause) from None
    return weights
