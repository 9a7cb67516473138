"""The transforms, one module a family. Importing a module enters its transforms in the catalogue."""

from transforms.rules import guards, orders, unreached

__all__ = ["guards", "orders", "unreached"]
