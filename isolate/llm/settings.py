"""Which model to ask, what to tell it, and how much to spend."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated
from urllib.parse import urlsplit

from litmus.errors import InputError

#: What a prompt holds before the task. Each can be left out, to see what it is worth.
PARTS = (
    "summaries",
    "program",
    "test-coverage",
    "results",
    "execution-coverage",
    "evidence",
    "source",
    "dumps",
)
ORDERINGS = ("fused", "coverage", "breadth", "depth", "size", "random")
#: Not a vendor's own variable, whose key would go to whatever server the URL names.
KEY_VARIABLE = "C4PY_LLM_KEY"


def _between(low: int, high: int) -> Callable[[str, float | None], None]:
    def rule(name: str, value: float | None) -> None:
        if value is not None and not low <= value <= high:
            raise InputError(f"{name} must be from {low} to {high}, not {value}")

    return rule


def _order(_: str, order: str) -> None:
    if order not in ORDERINGS:
        raise InputError(f"unknown order {order!r}; choose from {', '.join(ORDERINGS)}")


def _parts(_: str, parts: tuple[str, ...]) -> None:
    if unknown := [part for part in parts if part not in PARTS]:
        raise InputError(f"unknown part {unknown[0]!r} of the prompt; choose from {', '.join(PARTS)}")


def _variable(_: str, name: str) -> None:
    if not (name.isascii() and name.isidentifier()):
        raise InputError("give the name of the environment variable that holds the key, not the key")


def _url(_: str, text: str) -> None:
    with suppress(ValueError):
        parts = urlsplit(text)
        # An @ past the host ends a password with a / or ? in it, whose start would be taken for the host.
        plain = text.isprintable() and " " not in text and text.count("@") == parts.netloc.count("@")
        if plain and parts.scheme in ("http", "https") and parts.hostname and parts.port != 0:
            return
    hint = "; percent-encode any /, ?, # or @ in a password" if "@" in text else ""
    raise InputError(f"the model's URL must look like http://localhost:8080/v1 or https://HOST/v1{hint}")


@dataclass(frozen=True)
class Settings:
    """No error repeats the URL or the variable's name, as a key is easily put in either."""

    url: Annotated[str, _url] = field(repr=False)  # it may hold a key: show and store only `server`
    model: str = ""  # by default, the only one that the server lists
    key_variable: Annotated[str, _variable] = KEY_VARIABLE
    timeout: float = 120.0  # seconds, for each request
    retries: Annotated[int, _between(0, 20)] = 3
    budget: Annotated[int, _between(1, 10**12)] = 200_000  # tokens in and out, for one isolation
    context: Annotated[int, _between(256, 10**8)] = 32_768  # tokens of one prompt with its answer
    answer: Annotated[int, _between(16, 10**6)] = 1024  # tokens of one answer
    input_price: Annotated[float | None, _between(0, 10**6)] = None  # of a million tokens
    output_price: Annotated[float | None, _between(0, 10**6)] = None
    without: Annotated[tuple[str, ...], _parts] = ()
    lookups: Annotated[int, _between(0, 100)] = 3  # how many things the model may ask to see
    candidates: Annotated[int, _between(1, 10_000)] = 30
    order: Annotated[str, _order] = "fused"
    order_file: Path | None = None  # puts what it lists ahead of `order`
    segment: Annotated[int, _between(1, 10_000)] = 10
    seed: Annotated[int, _between(0, 2**63 - 1)] = 0

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            check(name, value)

    @property
    def server(self) -> str:
        """The part of the URL that cannot hold a key."""
        parts = urlsplit(self.url)
        return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"

    def shows(self, part: str) -> bool:
        return part not in self.without


def check(name: str, value: object) -> None:
    """Apply the rules that `Settings` declares for this field. The config and the options share them."""
    for rule in getattr(Settings.__annotations__[name], "__metadata__", ()):
        rule(name, value)
