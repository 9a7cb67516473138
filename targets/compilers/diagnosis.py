"""Read a failed compile: whose fault it was, and a title that is the same each time that it happens."""

import re
import signal
from enum import StrEnum

from targets.compilers.family import Family
from targets.machines.process import OUTSIDE_SIGNALS, Completed, signal_name


class Status(StrEnum):
    """How a compile ended. The values are verdicts."""

    OK = "ok"
    CRASH = "compiler-crash"
    TIMEOUT = "compiler-timeout"
    ERROR = "compile-error"
    UNKNOWN = "unknown"  # it was slow, and was not given the time that would prove a hang


HANG_TITLE = "time-out"

# Compilers report several of these as internal errors, so they are looked for first.
_TROUBLES = (
    r"No space left on device|Disk quota exceeded|File too large|Read-only file system|Input/output error",
    r"Stale file handle|Too many open files|Permission denied|Text file busy|IO failure on output stream",
    r"(?i)out of memory|memory exhausted|Cannot allocate memory|std::bad_alloc|MemoryError",
    r"Resource temporarily unavailable|(?i:can(?:no|')t fork)|error while loading shared libraries",
    r"cannot execute|error trying to exec|Executable \".*\" doesn't exist|posix_spawn failed",
    r"unable to (?:open output|make temporary) file|Cannot create temporary file|symbol lookup error",
    r"(?:^|: |\d )(?:Killed|Terminated|Interrupt|Hangup|Quit|Broken pipe)(?: signal| \(|$|  )",
    r"(?:CPU time|File size) limit exceeded",
    r"test\.c(?:pp)?'?: No such file or directory|no such file or directory: '.*test\.c(?:pp)?'",
)
_CANNOT_RUN = (126, 127)  # a wrapper's shell could not start the compiler
_SIGNAL_TEXTS = "Segmentation fault|Illegal instruction|Bus error|Floating point exception|Aborted"
_ANY_CRASH = (
    r"(?i)internal compiler error:? *(.*)",
    r"(Assertion .* failed)",
    rf"\b({_SIGNAL_TEXTS})\b",
)

# LLVM's "#3 0x7f.. name(args)" and "3 lib.so 0x7f.. name(args)", and GCC's "0x7f.. name(args)".
_FRAME = re.compile(
    r"^\s*(?:#\d+ |\d+ +\S+ +)?0x[0-9a-f]+ (?:[\w:<>*&]+ )??([A-Za-z_][\w:~]*)(?:[<(]|$| [./+])", re.M
)
_PLUMBING = re.compile(
    r"llvm::sys::|llvm::(report_fatal|llvm_unreachable|CrashRecovery)|.*Signal[Hh]andler|LLVMErrorHandler|_"
    r"|crash_signal|fancy_abort|internal_error|diagnostic_|(abort|raise|gsignal|pthread_kill)$"
)
_PASS = re.compile(r"""during \w+ pass: (\S+)|Running pass ['"]([^'"<(]+)""")
_ERROR = re.compile(r"(?:\b[Ee]rror(?: #\d+)?:|\([SU]\)|: (?=sorry, )) ?(.*)")


def own_words(done: Completed, source: str) -> str:
    """The compiler's messages without colour, and without the source and arguments that it quotes."""
    quoted = {line.strip() for line in source.splitlines()}
    lines = re.sub(r"\x1b\[[\d;]*[mK]", "", done.messages).splitlines()
    echo = re.compile(r"\s*\d* +\| |\d+\.\tProgram arguments")
    return "\n".join(line for line in lines if line.strip() not in quoted and not echo.match(line))


def fatal_signal(done: Completed) -> int | None:
    """The signal that ended the compiler, also when a wrapper's shell passed it on as a status."""
    status = done.status or 0
    # A Python wrapper that exits with its child's negative return code gives 256 minus the signal.
    passed_on = status - 128 if status < 192 else 256 - status if status < 253 else 0
    return done.signal or (passed_on if 0 < passed_on < signal.SIGRTMIN else None)


def trouble(done: Completed, family: Family, words: str) -> str | None:
    """What went wrong around the compiler, if anything did."""
    for pattern in (*_TROUBLES, *family.troubles):
        for line in words.splitlines():
            if re.search(pattern, line):
                return line.strip()
    if done.status in (*_CANNOT_RUN, *family.trouble_statuses):
        return first_error(words) or done.ending
    if (number := fatal_signal(done)) in OUTSIDE_SIGNALS:
        return f"killed from outside by {signal_name(number)}"
    return None


def classify(done: Completed, family: Family, words: str) -> Status:
    """The verdict on a compile in which `trouble` found nothing."""
    if done.ok:
        return Status.OK
    if done.timed_out:
        return Status.TIMEOUT
    said = any(re.search(pattern, words, re.M) for pattern in (*family.crashes, *_ANY_CRASH))
    return (
        Status.CRASH if said or fatal_signal(done) or done.status in family.crash_statuses else Status.ERROR
    )


def stated_limit(family: Family, words: str, source: str, even_fatal: bool) -> str:
    """What the first error says that the target cannot do, if it says that.

    A back end that has said so goes on with half-made code, so a crash that follows counts for nothing.
    """
    line = first_error(words)
    fatal = next(filter(None, (re.search(pattern, line) for pattern in family.fatal_errors)), None)
    if fatal:
        said = fatal[fatal.lastindex or 0] if even_fatal else ""
    else:
        crashed = any(re.search(pattern, line) for pattern in (*family.crashes, *_ANY_CRASH))
        said = found[1] if not crashed and (found := _ERROR.search(line)) else ""
    return _normalised(said, source) if any(re.search(each, said) for each in family.limits) else ""


def refusal(family: Family, words: str) -> str:
    """What a failure objects to in the command or the input, if that is all that it does."""
    line = first_error(words)
    return _normalised(line, "") if any(re.search(each, line) for each in family.refusals) else ""


def first_error(words: str) -> str:
    lines = [line.strip() for line in words.splitlines() if line.strip()]
    return next(
        (line for line in lines if _ERROR.search(line) or "ERROR: " in line), lines[0] if lines else ""
    )


def title(status: Status, done: Completed, family: Family, words: str, source: str) -> str:
    """One line that tells this fault from others, and holds nothing of the test or of this run."""
    if status is Status.TIMEOUT:
        return HANG_TITLE
    if status is Status.ERROR:
        found = _ERROR.search(words)
        return _normalised(found[1] if found else first_error(words), source) or done.ending
    matches = (re.search(pattern, words, re.M) for pattern in (*family.crashes, *_ANY_CRASH))
    said = next((found[found.lastindex] for found in matches if found and found.lastindex), "")
    number = None if done.status in family.crash_statuses else fatal_signal(done)
    parts = [_normalised(said, source) or (signal_name(number) if number else "crash")]
    # Frames and passes vary with the version and the flags, so they stand in only for a missing message.
    if not said or re.search(_SIGNAL_TEXTS, said):
        frames, passes = crash_frames(words), crash_passes(words)
        parts += [f"in {' < '.join(frames[:2])}"] if frames else []
        parts += [f"during {passes[-1]}"] if passes else []
    return " ".join(parts)


def without_types(title: str) -> str:
    """A small back end that cannot select an operation fails on it for every type, which is one fault."""
    return re.sub(r"(?i)(cannot select: |legalize instruction: )(?:[^=]* = )?(\w+).*", r"\1\2", title)


def is_plumbing(function: str) -> bool:
    """Whether it only reports a crash."""
    return bool(_PLUMBING.match(function))


def crash_frames(words: str) -> list[str]:
    """The functions of a printed stack, innermost first."""
    return [name for name in _FRAME.findall(words) if not is_plumbing(name)]


def crash_passes(words: str) -> list[str]:
    """The passes that were running, innermost last."""
    return ["".join(groups) for groups in _PASS.findall(words)]


_C_WORDS = frozenset(
    ("void", "char", "short", "int", "long", "signed", "unsigned", "const", "volatile", "struct", "union")
)


def _normalised(text: str, source: str) -> str:
    """Drop addresses, folders, line numbers, temporary names and the test's own names."""
    names = set(re.findall(r"\b[A-Za-z]\w*", source)) - _C_WORDS
    functions = set(re.findall(r"(\w*[\d_]\w*)(?=\s*\([^;{}]*\)\s*\{)", source)) & names
    functions |= set(re.findall(r"(?m)^define [^@]*@(\w*[\d_]\w*)\(", source))
    for pattern, replacement in (
        (r"\x1b\[[\d;?]*[A-Za-z]|[\x00-\x08\x0e-\x1f\x7f-\x9f]", ""),  # a title is printed on terminals
        (r"^LLVM gold plugin[^:]*: | \(Producer: .*", ""),  # so that each linker gives the same
        (r"(Cannot select: )\w+: ([^<]*?= \S+?)(?:[< ].*|$)", r"\1\2"),
        (r"(?<![\w)>])(?:[\w.+~-]*/)+(?=[\w.+-])", ""),
        (r"\b(?:cc\w{6}|test-[0-9a-f]{6}|tmp[\w.]{6,})\.(?:[csoi]|cpp|ii)\b", "FILE"),
        (r"(\.\w+):\d+(?::\d+)?", r"\1"),
        (r"\b0x[0-9a-fA-F]+\b", "ADDRESS"),
        (r"(?<![\w-])\d+\b(?!-\d)", "N"),
        (r" ?\(core dumped\)|; did you mean .*", ""),
    ):
        text = re.sub(pattern, replacement, text)
    text = re.sub(r"(?<=['`@])\w+(?=')", lambda found: "_" if found[0] in names else found[0], text)
    text = re.sub(r"\w+", lambda found: "_" if found[0] in functions else found[0], text)
    return " ".join(text.split())[:200]
