"""Get packages from the mirror that apt already uses, without root and without changing its set-up."""

import re
import shutil
from collections.abc import Iterable
from pathlib import Path

from litmus.errors import EnvironmentFailure
from targets.machines.process import run_process
from targets.toolchains.workdir import WorkDir


def require(packages: Iterable[str]) -> None:
    """Where there is no dpkg, the build itself will say what it lacks."""
    if not shutil.which("dpkg-query"):
        return
    status = ["dpkg-query", "--show", "--showformat=${db:Status-Status} "]
    if missing := [
        name for name in packages if b"installed" not in run_process([*status, name]).stdout.split()
    ]:
        raise EnvironmentFailure(f"the build needs packages; run `apt-get install {' '.join(missing)}`")


def unpack_binary(work: WorkDir, package: str) -> Path:
    """The root of the package's files."""
    folder = _fresh(work, package)
    work.run(["apt-get", "download", package], folder)
    (archive,) = folder.glob("*.deb")
    work.run(["dpkg-deb", "--extract", archive, folder / "root"])
    return folder / "root"


def download_source(work: WorkDir, package: str, version: str) -> Path:
    """The folder that holds the source package's archives.

    A mirror may lack the source of a backport. Unstable's packaging of the same release then serves.
    """
    asked = ["apt-get", "indextargets", "--format", "$(REPO_URI) $(RELEASE) $(COMPONENT) $(ORIGIN) $(LABEL)"]
    folder = _fresh(work, package)
    rows = [line.split() for line in run_process(asked).stdout.decode().splitlines()]
    if not (own := {" ".join(row[:3]) for row in rows if row[3:4] in (["Debian"], ["Ubuntu"])}):
        raise EnvironmentFailure("apt knows no Debian mirror; run `apt-get update`, or give --source")
    try:
        _get_source(work, folder, _with_sources(work, folder, own), f"{package}={version}")
    except EnvironmentFailure as error:
        folder = _fresh(work, package)
        unstable = {f"{row[0]} sid main" for row in rows if row[3:] == ["Debian", "Debian"]}
        options = _with_sources(work, folder, unstable)
        shown = run_process(["apt-cache", *options, "showsrc", "--only-source", package], seconds=600)
        release = re.escape(version.rpartition("-")[0])
        if not (found := re.search(rf"(?m)^Version: ({release}-\S+)", shown.stdout.decode(errors="replace"))):
            raise EnvironmentFailure(f"there is no source of {package}; give --source. {error}") from None
        _get_source(work, folder, options, f"{package}={found[1]}")
    return folder


def _with_sources(work: WorkDir, folder: Path, archives: Iterable[str]) -> list[str]:
    """The options with which apt knows only the source packages of these archives."""
    (folder / "sources.list").write_text("".join(f"deb-src {each}\n" for each in sorted(archives)))
    (folder / "lists/partial").mkdir(parents=True)
    places = {"Etc::sourcelist": folder / "sources.list", "Etc::sourceparts": "-"}
    places |= {"State::lists": folder / "lists", "Cache": folder}
    options = [f"-oDir::{key}={place}" for key, place in places.items()]
    work.run(["apt-get", *options, "update"], folder)
    return options


def _get_source(work: WorkDir, folder: Path, options: Iterable[str], package: str) -> None:
    """Without its .dsc file, which the build does not read and some mirrors lack."""
    for part in ("--tar-only", "--diff-only"):
        work.run(["apt-get", *options, "source", "--download-only", "--only-source", part, package], folder)


def apply_patches(work: WorkDir, patches: Path, root: Path, folders: tuple[str, ...]) -> None:
    """Of the package's series, the parts that touch ``folders``."""
    kept = patches / "kept.diff"
    for line in (patches / "series").read_text().splitlines():
        for name in line.partition("#")[0].split()[:1]:
            parts = re.split(rb"(?m)^(?=--- .*\n\+\+\+ )", (patches / name).read_bytes())[1:]
            targets = [part.splitlines()[1].split()[1].decode().partition("/")[2] for part in parts]
            inside = [part for part, to in zip(parts, targets, strict=True) if to.startswith(folders)]
            for part in inside:
                # A header that is left over from the next part would be read as an empty patch.
                kept.write_bytes(re.split(rb"(?m)^(?:diff |Index: )", part)[0])
                work.run(["patch", "-p1", "--batch", "--no-backup-if-mismatch", "--input", kept], root)


def _fresh(work: WorkDir, package: str) -> Path:
    if not shutil.which("apt-get"):
        raise EnvironmentFailure(f"without apt-get there is no way to get {package}; give --source")
    folder = work.folder / "download"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    return folder
