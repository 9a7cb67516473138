"""The LLVM that an instrumented clang starts from: its source, and the static libraries made from it."""

import re
import shlex
import shutil
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from litmus.cache import cache_dir
from litmus.errors import EnvironmentFailure, InputError
from targets.machines.process import run_process
from targets.memo import digest
from targets.toolchains import debian
from targets.toolchains.workdir import BuildOptions, WorkDir

#: The release that the mutants are written for, and that is built unless another is asked for.
MAJOR = 19
#: LLVM's name for each of our architectures.
BACK_ENDS = {"X86": "x86-64", "AArch64": "aarch64", "PowerPC": "ppc64le", "RISCV": "riscv64"}
#: All of the source that a build reads.
FOLDERS = ("llvm/lib", "llvm/include", "clang/lib", "clang/include", "clang/tools/driver")

_TOOLS = ("zlib1g-dev", "libzstd-dev", "patch", "xz-utils")
#: Where a source states its version: since release 19, and before it.
_VERSION_FILES = ("cmake/Modules/LLVMVersion.cmake", "llvm/CMakeLists.txt")
_VERSION_PART = re.compile(r"set\(LLVM_VERSION_(?:MAJOR|MINOR|PATCH) (\d+)\)")
#: A distribution patches a few headers, and a new major release changes about half.
_MOST_HEADERS_CHANGED = 0.1


@dataclass(frozen=True)
class Stock:
    source: Path
    build: Path  # has bin/ and lib/
    version: str
    flags: tuple[str, ...]  # that make code fit to link with its libraries
    includes: tuple[Path, ...]  # where its generated headers are
    libraries: tuple[Path, ...]
    system_libraries: tuple[str, ...]
    back_ends: tuple[str, ...]
    resources: str  # the folder of clang's own headers
    cxx: str  # a clang++ to compile with

    def tool(self, name: str) -> Path:
        return self.build / "bin" / name

    @property
    def stamp(self) -> str:
        """Changes when the libraries do."""
        stats = ((str(path), path.stat()) for path in self.libraries)
        return digest([(path, stat.st_size, stat.st_mtime_ns) for path, stat in stats])


def obtain(work: WorkDir, asked: BuildOptions, wanted: Collection[str] = BACK_ENDS) -> Stock:
    """The user's source and build, or Debian's in place of either, with those of these back ends it has."""
    if asked.source:
        _check_source(asked.source)
    major = release_of(asked)
    if not asked.build:
        debian.require((f"clang-{major}", f"llvm-{major}-dev", f"libclang-{major}-dev", *_TOOLS))
    build = (asked.build or Path(f"/usr/lib/llvm-{major}")).resolve()
    for name in ("llvm-config", "llvm-tblgen", "clang"):
        if not (build / "bin" / name).is_file():
            raise InputError(f"this is not a build of LLVM with clang: it has no bin/{name}", str(build))
    for name in ("libLLVMCore.a", "libclangCodeGen.a"):
        if not (build / "lib" / name).is_file():
            raise InputError(f"it has no lib/{name}; build clang with BUILD_SHARED_LIBS off", str(build))

    def config(*options: str) -> list[str]:
        return shlex.split(_said(build / "bin/llvm-config", *options))

    version = config("--version")[0]
    if asked.release and not version.startswith(f"{asked.release}."):
        raise InputError(f"this is a build of LLVM {version}, not of {asked.release}", str(build))
    if asked.source:
        check_version(asked.source, build, version)
    back_ends = tuple(name for name in wanted if name in config("--targets-built"))
    if not back_ends:
        raise InputError(f"it has none of the back ends {', '.join(wanted)}", str(build))
    flags = [word for word in config("--cxxflags") if not word.startswith("-I")]
    flags += ["-DNDEBUG"] if config("--assertion-mode") == ["OFF"] else []
    libraries = [*build.glob("lib/libclang[A-Z]*.a"), *build.glob("lib/libLLVM*.a")]
    return Stock(
        source=asked.source.resolve() if asked.source else _debians_source(work, major),
        build=build,
        version=version,
        flags=tuple(flags),
        includes=(build / "include", build / "tools/clang/include"),
        libraries=tuple(sorted(path for path in libraries if not re.search("Tidy|BOLT|TableGen", path.name))),
        # Only tools for Windows use libxml2.
        system_libraries=tuple(
            word for word in config("--link-static", "--system-libs") if "xml2" not in word
        ),
        back_ends=back_ends,
        resources=_said(build / "bin/clang", "-print-resource-dir"),
        cxx=shutil.which(f"clang++-{major}") or shutil.which("clang++") or str(build / "bin/clang++"),
    )


def release_of(asked: BuildOptions) -> int:
    """The major release to build: the one asked for, or that of the user's source."""
    stated = _version_of(asked.source) if asked.source else None
    return asked.release or (int(stated.partition(".")[0]) if stated else MAJOR)


def check_version(source: Path, build: Path, version: str) -> None:
    """Files of another version may link with the libraries and then misbehave, and have other lines."""
    advice = "give the source of that version, or with --build your own build of this one"
    if stated := _version_of(source):
        if not re.match(rf"{re.escape(stated)}(?!\d)", version):
            raise InputError(f"this is LLVM {stated}, but {build} is {version}; {advice}", str(source))
        return
    installed = list(build.glob("include/llvm/IR/*.h"))
    pairs = [(path, source / "llvm" / path.relative_to(build)) for path in installed]
    changed = [ours.read_bytes() != theirs.read_bytes() for ours, theirs in pairs if theirs.is_file()]
    if sum(changed) > _MOST_HEADERS_CHANGED * len(changed):
        raise InputError(f"its headers are not those of {build}, which is {version}; {advice}", str(source))


def _version_of(source: Path) -> str | None:
    for path in filter(Path.is_file, (source / name for name in _VERSION_FILES)):
        if parts := _VERSION_PART.findall(path.read_text(errors="replace")):
            return ".".join(parts)
    return None


def _check_source(source: Path) -> None:
    for folder in FOLDERS:
        if not (source / folder).is_dir():
            raise InputError(f"this is not the root of llvm-project: it has no {folder}", str(source))


def _said(program: Path, *options: str) -> str:
    done = run_process([str(program), *options])
    if not done.ok:
        raise EnvironmentFailure(f"{program} {' '.join(options)} failed: {done.messages.strip()[:200]}")
    return done.stdout.decode().strip()


def _debians_source(work: WorkDir, major: int) -> Path:
    """One copy serves both builds. It appears whole or not at all."""
    if not shutil.which("dpkg-query"):
        raise EnvironmentFailure(
            "without dpkg there is no way to get LLVM's source; give --source and --build"
        )
    version = _said(Path("dpkg-query"), "--show", "--showformat=${source:Version}", f"llvm-{major}-dev")
    source = cache_dir("sources").absolute() / f"llvm-{re.sub(r'[^0-9a-z.-]', '_', version)}"
    if source.is_dir():
        return source
    work.report("Getting LLVM's source", 0, 0)
    folder = debian.download_source(work, f"llvm-toolchain-{major}", version)
    root = folder / "root"
    root.mkdir()
    work.report("Unpacking", 0, 0)
    (original,), (packaging,) = folder.glob("*.orig.tar.xz"), folder.glob("*.debian.tar.*")
    wanted = ["--wildcards", "--no-wildcards-match-slash", *(f"*/{name}" for name in FOLDERS)]
    work.run(["tar", "xf", original, "--no-same-owner", "--strip-components=1", *wanted], root)
    work.run(["tar", "xf", packaging, "--no-same-owner"], folder)
    debian.apply_patches(work, folder / "debian/patches", root, FOLDERS)
    try:
        root.rename(source)
    except OSError:
        if not source.is_dir():  # else the other build was quicker
            raise
    shutil.rmtree(folder)
    return source
