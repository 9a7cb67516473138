"""Read object files: ELF, Mach-O and COFF."""

import struct

from litmus.errors import InputError
from targets.objects import coff, elf, macho
from targets.objects.file import Identity, ObjectFile, ObjectFormat

_READERS = {ObjectFormat.ELF: elf.read, ObjectFormat.MACH_O: macho.read, ObjectFormat.COFF: coff.read}


def identity(code: bytes) -> Identity | None:
    """None if it is in none of the formats."""
    return elf.identity(code) or macho.identity(code) or coff.identity(code)


def read_object(code: bytes) -> ObjectFile:
    try:
        if not (found := identity(code)):
            raise ValueError("it is not ELF, Mach-O or COFF")
        file = _READERS[found.format](code)
        entries = (entry for section in file.sections.values() for entry in section.relocations)
        if any(entry.symbol >= len(file.symbols) for entry in entries):
            raise ValueError("a relocation names no symbol")
    except (struct.error, ValueError, LookupError) as error:
        raise InputError(f"the object file is damaged: {error}") from None
    return file
