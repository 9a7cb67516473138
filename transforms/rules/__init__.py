"""The transforms, one module a family. Importing a module enters its transforms in the catalogue."""

from transforms.rules import (  # noqa: F401
    aliases,
    branches,
    checked,
    expressions,
    fresh,
    guards,
    helpers,
    jumps,
    loops,
    neighbours,
    orders,
    redundant,
    spellings,
    types,
    unreached,
    updates,
)
