"""Passing programs that are close to the failing one, and differ from each other."""

from isolate.witnesses.programs import ProgramWitnesses

__all__ = ["ProgramWitnesses"]
