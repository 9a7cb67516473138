"""A link to Compiler Explorer, which holds the source and the commands itself. No host is asked."""

import base64
import json
import re
import shlex
from collections.abc import Sequence

from c4py.filing.tables import table_of
from targets.compilers.compiler import Compiler, version_of
from targets.compilers.options import program_and_options, words_of
from targets.compilers.redact import redact

SITE = "https://godbolt.org/clientstate/"
#: Servers refuse a longer one.
_LONGEST = 8000
#: From this release on, LLVM's first is x.1.0, and x.0.0 is its main branch.
_FIRST_WITH_MINOR = 18
_WITHDRAWN = {"1700": "1701"}


def link_to(source: str, compilers: Sequence[Compiler], commands: Sequence[str]) -> str:
    """Empty if the site has no release like the first compiler. ``commands`` may set variables to hide."""
    panes = [
        {"id": name, "options": redact(_options(each), commands)}
        for each in compilers
        if (name := _id_of(each))
    ]
    language = "c++" if compilers[0].cxx else "c"
    session = {"id": 1, "language": language, "source": redact(source, commands), "compilers": panes}
    state = json.dumps({"sessions": [session]}, separators=(",", ":"))
    # Without these characters, base64 has neither + nor /.
    state = re.sub(r"[>?~\x7f]", lambda found: f"\\u{ord(found[0]):04x}", state)
    link = SITE + base64.b64encode(state.encode()).decode()
    return link if _id_of(compilers[0]) and len(link) <= _LONGEST else ""


def _options(compiler: Compiler) -> str:
    """Less those that name a file here."""
    options = program_and_options(compiler.command)[1]
    return shlex.join(words_of(each for each in options if "/" not in "".join(each)))


def _id_of(compiler: Compiler) -> str:
    major, minor, *_ = (*version_of(compiler), 0, 0)
    c = "" if compiler.cxx else "c"
    if compiler.takes_ir:
        return ""
    if compiler.family.name == "clang":
        if major >= _FIRST_WITH_MINOR:
            return f"{c}clang{major}10" if minor else f"{c}clang_trunk"
        return f"{c}clang{_WITHDRAWN.get(f'{major}00', f'{major}00')}"
    ids = table_of(compiler.arch).explorer if compiler.family.name == "gcc" else {}
    return ids.get(compiler.arch.name, "").format(c=c, major=major, minor=minor)
