"""Turn a test into C that a compiler takes, and say how its memory and its results are laid out."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

from litmus.condition import split_register
from litmus.data_layout import DataLayout
from litmus.emit.cxx.writer import CxxWriter
from litmus.emit.memory import Image, Slot, image_of, location_slot, recorded_slots
from litmus.emit.writer import Writer
from litmus.language import Language
from litmus.layout import split_path
from litmus.limits import allow_deep_trees
from litmus.test import Test

__all__ = ["HEADER", "Emitted", "Image", "Slot", "emit", "header_for"]

#: Goes once at the top of a translation unit, before the source of any number of tests.
HEADER = Path(__file__).with_name("header.h").read_text(encoding="utf-8")
_CXX_HEADER = (Path(__file__).parent / "cxx" / "header.hpp").read_text(encoding="utf-8")
_HELPER = re.compile(r"\bc4_\w+")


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
    the slots, but not the source.
    """
    allow_deep_trees()
    layout, typed = test.layout, test.typed
    if target:
        layout = replace(layout, byte_order=target.byte_order, long_double=target.long_double)
    writer = writer or (CxxWriter if test.language.cxx else Writer)(test, prefix)
    for node in test.prelude:
        writer.file_scope(node)
    for thread in typed.threads:
        writer.statics(thread)
    prelude = writer.take_text()
    threads = []
    slots: dict[str, Slot] = {}
    sizes = []
    owners = [(variable, split_register(variable)[0]) for variable in test.variables]
    for number, thread in enumerate(typed.threads):
        own = recorded_slots(
            thread.outermost, number, [name for name, owner in owners if owner == number], layout
        )
        writer.thread(thread, number, own)
        threads.append(writer.take_text())
        slots |= {slot.variable: slot for slot in own}
        sizes.append(sum(slot.stride for slot in own))
    locations = {location.name: (index, location) for index, location in enumerate(test.locations)}
    named = [name for name, owner in owners if owner is None and split_path(name)[0] not in locations]
    if named or typed.named_locations:
        own = recorded_slots(typed.globals, len(threads), named, layout)
        writer.ends(own)
        slots |= {slot.variable: slot for slot in own}
        sizes.append(sum(slot.stride for slot in own))
    return Emitted(
        prelude,
        tuple(threads),
        tuple(sizes),
        tuple(
            slots.get(variable) or location_slot(variable, locations, layout) for variable in test.variables
        ),
        tuple(image_of(location, locations, layout) for location in test.locations),
        writer.take_text(),
    )
