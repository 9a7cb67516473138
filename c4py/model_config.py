"""The ``[llm]`` table of a config, whose keys are the fields of `Settings`."""

from dataclasses import fields
from typing import Any

from c4py.quantities import parse_count
from c4py.tables import Table
from isolate.llm.settings import RANGES, Settings, check
from litmus.errors import InputError


def read_llm(table: Table) -> Settings | None:
    if not table.values:
        return None
    table.allow(*(field.name for field in fields(Settings)))
    values = {key: _value(table, key) for key in ("url", *table.values)}
    for key, value in values.items():
        try:
            check(key, value)
        except InputError as error:
            raise table.error(key, f"{table.name(key)}: {error.cause}") from None
    return Settings(**values)


def _value(table: Table, key: str) -> Any:
    if key in ("url", "key_variable") and not isinstance(table.values.get(key, ""), str):
        raise table.error(key, f"{table.name(key)} must be a string")  # without the value: it may be a key
    if key == "timeout":
        return table.duration(key, 0)
    if key == "without":
        return table.strings(key)
    if key == "order_file":
        return table.place(table.required(key))
    if key in ("budget", "context", "answer"):
        return table.parsed(key, parse_count, 0)
    if key in ("input_price", "output_price"):
        return table.number(key, 0, *RANGES[key])
    return table.get(key, int, 0) if key in RANGES else table.required(key)
