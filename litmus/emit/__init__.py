"""Turn a test into C that a compiler takes, and say how its memory and its results are laid out."""

import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from weakref import WeakKeyDictionary

from litmus.condition import split_register
from litmus.data_layout import DataLayout
from litmus.emit.cxx.writer import CxxWriter
from litmus.emit.memory import Image, Locations, Slot, image_of, location_slot, recorded_slots
from litmus.emit.writer import Writer
from litmus.language import Language
from litmus.layout import split_path
from litmus.limits import allow_deep_trees
from litmus.test import Test
from litmus.typed import TypedTree

__all__ = ["HEADER", "Emitted", "Image", "Slot", "emit", "header_for"]

#: Goes once at the top of a translation unit, before the source of any number of tests.
HEADER = Path(__file__).with_name("header.h").read_text(encoding="utf-8")
_CXX_HEADER = (Path(__file__).parent / "cxx" / "header.hpp").read_text(encoding="utf-8")
_HELPER = re.compile(r"\bc4_\w+")
_ANY_PREFIX = "c4py_prefix_of_this_test_"
#: A tree's texts, by all else that they depend on. They last as long as the tree does.
_printed: WeakKeyDictionary[TypedTree, dict[Hashable, list[str]]] = WeakKeyDictionary()


def header_for(language: Language, source: str | None = None) -> str:
    """Given the one ``source`` that it is for, it leaves out the definitions which that does not use."""
    if not language.cxx or source is None:
        return _CXX_HEADER if language.cxx else HEADER
    includes, *parts = _CXX_HEADER.rstrip().split("\n\n")
    used = set(_HELPER.findall(source))
    return (
        "\n\n".join([includes, *(part for part in parts if used.intersection(_HELPER.findall(part)))]) + "\n"
    )


@dataclass(frozen=True)
class Emitted:
    """``source`` defines ``void <prefix>P<i>(void *const *loc, void *out)`` for each thread.

    ``loc[k]`` is the address of ``test.locations[k]``, which starts as ``images[k]``. After its last
    statement thread ``i`` stores its observed registers in ``out_sizes[i]`` bytes at ``out``, which must be
    aligned as the largest of them is. They lie largest first, each in a power of two of bytes.

    Threads may also share variables of the source, which they name directly. Then ``ends`` defines two more
    functions of the same type. ``<prefix>start`` gives those variables their initial values again, which is
    only needed between two runs. ``<prefix>end`` runs once every thread has ended, and stores the observed
    ones at ``out``: in ``slots`` and ``out_sizes`` it counts as one more thread.
    """

    prelude: str
    threads: tuple[str, ...]  # the first line of each is its head, and no other holds its name
    out_sizes: tuple[int, ...]
    slots: tuple[Slot, ...]  # one for each of ``test.variables``
    images: tuple[Image, ...]
    ends: str = ""

    @property
    def source(self) -> str:
        return "".join([self.prelude, *self.threads, self.ends])


def emit(test: Test, prefix: str, writer: Writer | None = None, target: DataLayout | None = None) -> Emitted:
    """Tests share a translation unit if they have different prefixes, such as ``t0_`` and ``t1_``.

    The ``target``'s byte order and long double take the place of the test's own. They change the images and
    the slots, but not the source. With no ``writer``, a test is printed once, whatever the prefixes.
    """
    allow_deep_trees()
    layout = test.layout
    if target:
        layout = replace(layout, byte_order=target.byte_order, long_double=target.long_double)
    locations = {location.name: (index, location) for index, location in enumerate(test.locations)}
    recorded = _recorded(test, locations, layout)
    slots = {slot.variable: slot for own in recorded for slot in own}
    if writer:
        prelude, *threads, ends = _texts(test, writer, recorded)
    else:
        prelude, *threads, ends = (text.replace(_ANY_PREFIX, prefix) for text in _usual_texts(test, recorded))
    return Emitted(
        prelude,
        tuple(threads),
        tuple(sum(slot.stride for slot in own) for own in recorded),
        tuple(
            slots.get(variable) or location_slot(variable, locations, layout) for variable in test.variables
        ),
        tuple(image_of(location, locations, layout) for location in test.locations),
        ends,
    )


def _recorded(test: Test, locations: Locations, layout: DataLayout) -> list[Sequence[Slot]]:
    """What each thread stores at ``out``, and then what ``end`` does, if the test needs that function."""
    typed = test.typed
    owners = [(variable, split_register(variable)[0]) for variable in test.variables]
    recorded: list[Sequence[Slot]] = [
        recorded_slots(thread.outermost, number, [name for name, by in owners if by == number], layout)
        for number, thread in enumerate(typed.threads)
    ]
    named = [name for name, owner in owners if owner is None and split_path(name)[0] not in locations]
    if named or typed.named_locations:
        recorded.append(recorded_slots(typed.globals, len(recorded), named, layout))
    return recorded


def _usual_texts(test: Test, recorded: Sequence[Sequence[Slot]]) -> list[str]:
    known = _printed.setdefault(test.typed, {})
    places = tuple((slot.variable, slot.offset, slot.size) for own in recorded for slot in own)
    key = (test.language, tuple(location.name for location in test.locations), places)
    if key not in known:
        known[key] = _texts(test, (CxxWriter if test.language.cxx else Writer)(test, _ANY_PREFIX), recorded)
    return known[key]


def _texts(test: Test, writer: Writer, recorded: Sequence[Sequence[Slot]]) -> list[str]:
    """The prelude, each thread, and the functions that start and end a run."""
    threads = test.typed.threads
    for node in test.prelude:
        writer.file_scope(node)
    for thread in threads:
        writer.statics(thread)
    texts = [writer.take_text()]
    for number, thread in enumerate(threads):
        writer.thread(thread, number, recorded[number])
        texts.append(writer.take_text())
    for own in recorded[len(threads) :]:
        writer.ends(own)
    return [*texts, writer.take_text()]
