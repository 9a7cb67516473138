from targets.objects import read_object
from targets.objects.elf import ElfFile, archive_members
from targets.objects.elf import identity as _identity
from targets.objects.file import FUNCTION, UNDEFINED, ObjectFile

__all__ = ["FUNCTION", "UNDEFINED", "ElfFile", "ObjectFile", "archive_members", "identity", "read_object"]


def identity(code: bytes) -> tuple[object, ...] | None:
    return found[1:] if (found := _identity(code)) else None
