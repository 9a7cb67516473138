"""The errors that a user is meant to read."""


class InputError(Exception):
    """A file or an argument is wrong. Prints as ``file:line: cause``."""

    def __init__(self, cause: str, file: str | None = None, line: int | None = None) -> None:
        super().__init__(cause, file, line)
        self.cause = cause
        self.file = file
        self.line = line

    def __str__(self) -> str:
        if self.line and not self.file:
            return f"line {self.line}: {self.cause}"
        place = ":".join(str(part) for part in (self.file, self.line) if part)
        return f"{place}: {self.cause}" if place else self.cause


class OverLimit(InputError):
    """A valid test is too large to explore."""


class EnvironmentFailure(Exception):
    """Something outside the input failed: no compiler, a host is down, the disk is full."""
