"""A TOML file as text: its values, the line of each key, and the paths that it names."""

import os
import re
import shlex
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from litmus.errors import InputError
from litmus.records import KeyPath
from targets.compilers.command import anchor_arguments

#: What stands before a key on its line: nothing, the start of a header, or that of an inline or dotted table.
_BEFORE_KEY = r"^[ \t]*(\[[^#\n]*|[^#\n]*[{,.][ \t]*)?(?<![\w-])"


@dataclass(frozen=True)
class TomlFile:
    path: Path
    text: str

    def values(self) -> dict[str, Any]:
        try:
            return tomllib.loads(self.text)
        except ValueError as error:
            place = re.fullmatch(r"(.*) \(at line (\d+), column \d+\)", str(error), re.DOTALL)
            cause, line = (place[1], int(place[2])) if place else (str(error), None)
            raise InputError(cause, str(self.path), line) from None
        except RecursionError:
            raise InputError("the file is nested too deeply", str(self.path)) from None

    def resolve(self, text: str) -> Path:
        """A path in the file is relative to the file."""
        return self.path.absolute().parent / os.path.expanduser(text)

    def resolve_command(self, command: str) -> str:
        """So are the paths in a compiler's command."""
        found = re.fullmatch(r"""(?:([\w.~][\w./+@-]*)|'([^']+)'|"([^"\\]+)")(\s.*)?""", command, re.DOTALL)
        program = found and (found[1] or found[2] or found[3])
        if found and program and "/" in program:
            command = shlex.quote(str(self.resolve(program))) + (found[4] or "")
        try:
            words = tuple(shlex.split(command))
        except ValueError:  # that is reported where the compiler is first used
            return command
        anchored = anchor_arguments(words, str(self.path.absolute().parent))
        return command if anchored == words else shlex.join(anchored)

    def line(self, keys: KeyPath) -> int | None:
        """tomllib keeps no positions, so look for each key in turn. A number picks one [[table]] of many."""
        start, found, pattern = 0, None, ""
        for key in keys:
            if isinstance(key, str):
                pattern = rf"{_BEFORE_KEY}[\"']?{re.escape(key)}[\"']?[ \t]*[=.\]]"
            else:  # [name.part] belongs to the [[name]] above it
                pattern = pattern.removesuffix(r"[=.\]]") + r"[=\]]"
            for _ in range(1 if isinstance(key, str) else key):
                match = re.compile(pattern, re.MULTILINE).search(self.text, start + isinstance(key, int))
                if not match:
                    return found
                start = match.start()
                found = self.text.count("\n", 0, start) + 1
        return found
