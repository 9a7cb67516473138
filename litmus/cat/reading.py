"""Read a model's files, and turn them into a ``Model``."""

import hashlib
import os
from collections.abc import Container
from functools import cache
from pathlib import Path
from typing import Literal

from litmus.cat.algebra import Algebra, TermError, signed_terms
from litmus.cat.expand import Expander
from litmus.cat.grammar import Node, parse
from litmus.cat.stored import Files
from litmus.cat.terms import BASE_RELATIONS, BASE_SETS, Check, Demand, Model, Op, Role, Term
from litmus.errors import InputError

_PRELUDE = Path(__file__).with_name("prelude.cat")
_MACHINE = Path(__file__).with_name("machine.cat")
#: What herd7 gives a processor's model, and the oracle does not: mostly events for registers and branches.
_LACKING_SETS = ("Rreg", "Wreg", "ADDR", "DATA", "NDATA", "B", "BCC", "PRED", "PoD", "BR")
_LACKING_RELATIONS = ("iico_data", "iico_ctrl", "rf-reg", "same-low-order-bits", "different-values")
#: Stand-ins for those of herd's library files that pick orders with ``with ... from``.
_STAND_INS = Path(__file__).with_name("library")
#: herd's library files whose definitions the prelude or the oracle supplies.
_SUPPLIED = frozenset(f"{name}.cat" for name in ("stdlib", "cos", "cos-no-opt", "ncos", "cross", "ncross"))
#: Names in herd's library that a user's own file may have too. One beside the model comes first.
_COMMON = frozenset({"filters.cat", "fences.cat"})


def read_model(file: str, tags: frozenset[str], names: Path | None, library: Path, files: Files) -> Model:
    """As for ``load_model``. ``library`` is the last folder in which an included file is sought."""
    model = _expand(file, tags, names, library, files, None)
    if "RMW" not in tags and "whole-updates" not in model.names:
        return model
    # A model that cannot tell which halves belong together was written for whole updates.
    halves = any(term.op is Op.BASE and term.name == _joining(tags) for term in _used(model))
    return _expand(file, tags, names, library, files, "halves" if halves else "whole")


def _joining(tags: Container[str]) -> str:
    """The relation between the halves of what herd7 may take for one event."""
    return "rmw" if "RMW" in tags else "amo"


def _updates(algebra: Algebra, base: dict[str, Term]) -> Term:
    reads, writes = (algebra.apply(op, base["amo"]) for op in (Op.DOMAIN, Op.RANGE))
    return base.get("RMW") or algebra.apply(Op.UNION, reads, writes)


def _used(model: Model) -> set[Term]:
    definitions = dict(pair for group in model.fixpoints for pair in group)
    return {term for term, _ in signed_terms((check.term for check in model.checks), definitions)}


@cache
def _parse(text: str, file: str) -> Node:
    return parse(text, file)


def _expand(
    file: str,
    tags: frozenset[str],
    herd_names: Path | None,
    library: Path,
    files: Files,
    updates: Literal["halves", "whole"] | None,
) -> Model:
    digest = hashlib.sha256(" ".join(sorted(tags)).encode())
    seen: set[str] = set()

    def read(path: str) -> Node:
        seen.add(os.path.realpath(path))
        text = files.read(path)
        if not text.strip():  # it would allow everything, and so find nothing
            raise InputError("the file is empty", path)
        digest.update(b"\0" + text.encode(errors="replace"))
        return _parse(text, path)

    def include(name: str, parent: str) -> tuple[Node, str] | None:
        if name in _SUPPLIED:
            return None
        beside = os.path.dirname(parent)
        for folder in (
            (beside, str(_STAND_INS)) if name in _COMMON else (str(_STAND_INS), beside, str(library))
        ):
            path = os.path.join(folder, name)
            if files.exists(path):
                # As in herd, a file is read once however often it is included.
                return None if os.path.realpath(path) in seen else (read(path), path)
        if name in _COMMON:
            return None
        raise TermError(f"cannot find the included file {name!r}")

    algebra = Algebra()
    base = {
        name: algebra.base(name, name not in BASE_RELATIONS) for name in BASE_RELATIONS | BASE_SETS | tags
    }
    aliases = {}
    if updates == "whole":
        base = _with_whole_updates(algebra, base)
        # An update comes after the write that it reads, but is not in ``fr`` with itself.
        fr = algebra.apply(Op.SEQUENCE, algebra.apply(Op.INVERSE, base["rf"]), base["co"])
        base["fr"] = algebra.apply(Op.DIFFERENCE, fr, algebra.apply(Op.IDENTITY, base["_"]))
    elif updates == "halves":
        aliases = _whole_update_idioms(algebra, base)
    before = [_PRELUDE]
    if herd_names:
        before += [_MACHINE, herd_names] if files.exists(str(herd_names)) else [_MACHINE]
        for name in (*_LACKING_SETS, *_LACKING_RELATIONS):
            base[name] = algebra.base(name, name in _LACKING_SETS)
            algebra.lacking[base[name]] = name
    expander = Expander(algebra, base, aliases, include)
    for path in (*map(str, before), file):
        expander.run(read(path), path)
    if updates == "whole":
        # The halves could read from each other, and a model that sees one event has no cause to forbid that.
        expander.checks.append(Check("no-read-of-itself", Role.AXIOM, Demand.IRREFLEXIVE, False, base["rf"]))

    names = {name: value for name, value in expander.scope.items() if isinstance(value, Term)}
    names = {
        name: term
        for name, term in names.items()
        if term.op is not Op.BASE and base.get(name) is not term and term not in algebra.lacking
    }
    roots = [*(check.term for check in expander.checks), *names.values()]
    live = signed_terms(roots, dict(pair for group in expander.fixpoints for pair in group))
    fixpoints = tuple(
        group
        for group in expander.fixpoints
        if any((term, sign) in live for term, _ in group for sign in (True, False))
    )
    return Model(Path(file).stem, digest.hexdigest(), tuple(expander.checks), fixpoints, names, file)


def _with_whole_updates(algebra: Algebra, base: dict[str, Term]) -> dict[str, Term]:
    """The base terms in which an update's write stands for all of it, and is a read too.

    So herd7 gives them for C, and on some processors for the updates that are one instruction.
    """
    apply, joined, updates = algebra.apply, base[_joining(base)], _updates(algebra, base)
    hidden = apply(Op.INTERSECTION, base["R"], updates)
    shown = apply(Op.IDENTITY, apply(Op.DIFFERENCE, base["_"], hidden))
    to_write = apply(Op.UNION, shown, joined)
    whole = {
        name: apply(Op.DIFFERENCE, term, hidden)
        if term.is_set
        else apply(Op.SEQUENCE, apply(Op.SEQUENCE, shown, term), shown)
        for name, term in base.items()
    }
    for name in base.keys() & {"W", "F", "IW", "NA", "co"}:
        whole[name] = base[name]
    for name in ("addr", "data", "ctrl"):
        moved = apply(Op.SEQUENCE, apply(Op.SEQUENCE, apply(Op.INVERSE, to_write), base[name]), to_write)
        whole[name] = apply(Op.DIFFERENCE, moved, shown)
    whole["R"] = apply(Op.DIFFERENCE, apply(Op.UNION, base["R"], updates), hidden)
    whole["rf"] = apply(Op.SEQUENCE, base["rf"], to_write)
    whole["amo"] = algebra.empty(False)
    whole["rmw"] = whole["amo"] if joined is base["rmw"] else apply(Op.DIFFERENCE, base["rmw"], joined)
    return whole


def _whole_update_idioms(algebra: Algebra, base: dict[str, Term]) -> dict[Term, Term]:
    """Over halves, ``R & W`` would be empty and a path through ``[RMW]`` would stop at the read."""
    updates = _updates(algebra, base)
    update = algebra.apply(Op.IDENTITY, updates)
    return {
        algebra.apply(Op.INTERSECTION, base["R"], base["W"]): updates,
        algebra.apply(Op.INTERSECTION, base["W"], base["R"]): updates,
        update: algebra.apply(Op.UNION, update, base[_joining(base)]),
    }
