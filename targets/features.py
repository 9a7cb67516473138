"""Tell whether a processor has the features that a compiler's predefined macros say it will use."""

import re
from collections.abc import Iterable

# Macro: the feature in /proc/cpuinfo. A macro that is absent here and not in NEEDS_NOTHING is looked
# for under its own name (``__AVX2__`` as ``avx2``), so a feature that we do not know counts as missing.
FEATURE_OF_MACRO = {
    "__SSE3__": "pni",
    "__BMI__": "bmi1",
    "__LZCNT__": "abm",
    "__LAHF_SAHF__": "lahf_lm",
    "__CRC32__": "sse4_2",
    "__PCLMUL__": "pclmulqdq",
    "__PRFCHW__": "3dnowprefetch",
    "__RDRND__": "rdrand",
    "__SHA__": "sha_ni",
    "__3dNOW__": "3dnow",
    "__3dNOW_A__": "3dnowext",
    "__EVEX256__": "avx512vl",
    "__EVEX512__": "avx512f",
    "__ARM_FEATURE_ATOMICS": "atomics",
    "__ARM_FEATURE_QRDMX": "asimdrdm",
    "__ARM_FEATURE_RCPC": "lrcpc",
    "__ARM_FEATURE_JCVT": "jscvt",
    "__ARM_FEATURE_COMPLEX": "fcma",
    "__ARM_FEATURE_DOTPROD": "asimddp",
    "__ARM_FEATURE_FRINT": "frint",
    "_ARCH_PWR8": "power8",
    "_ARCH_PWR9": "power9",
    "_ARCH_PWR10": "power10",
}


def cpu_features(cpuinfo: str) -> frozenset[str]:
    """The features that every core in /proc/cpuinfo has."""
    cores = [
        _core_features(key, value.lower())
        for key, value in re.findall(r"^(flags|Features|isa|cpu)\s*:(.*)", cpuinfo, re.MULTILINE)
    ]
    return frozenset.intersection(*cores) if cores else frozenset()


def _core_features(key: str, value: str) -> frozenset[str]:
    if key == "cpu":  # "POWER9 (raw), altivec supported"
        generation = re.search(r"power(\d+)", value)
        return frozenset(f"power{n}" for n in range(4, int(generation[1]) + 1)) if generation else frozenset()
    if key == "isa":  # "rv64imafdc_zba_zbb"
        letters, *named = value.strip().removeprefix("rv64").split("_")
        return frozenset([*letters.replace("g", "imafd"), *named])
    return frozenset(value.split())


def missing_features(macros: Iterable[str], features: frozenset[str]) -> list[str]:
    """The features that ``macros`` promise and the processor lacks."""
    return sorted({FEATURE_OF_MACRO[m] for m in macros if m in FEATURE_OF_MACRO} - features)
