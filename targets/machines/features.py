"""Tell whether a processor has the features that a compiler's predefined macros say it will use."""

import re
from collections.abc import Iterable


def cpu_features(cpuinfo: str) -> frozenset[str]:
    """The features that every core in /proc/cpuinfo has."""
    cores = [
        _core_features(key, value.lower())
        for key, value in re.findall(r"^(flags|[Ff]eatures|isa|cpu)\s*:(.*)", cpuinfo, re.MULTILINE)
    ]
    return frozenset.intersection(*cores) if cores else frozenset()


def _core_features(key: str, value: str) -> frozenset[str]:
    if key == "cpu":  # "POWER9 (raw), altivec supported"
        generation = re.search(r"power(\d+)", value)
        levels = range(4, int(generation[1]) + 1) if generation else ()
        return frozenset([*(f"power{n}" for n in levels), *re.findall("altivec", value)])
    if key == "isa" and (found := re.match(r"\s*rv\d+(\w+)", value)):  # "rv64imafdc_zba_zbb"
        letters, *named = found[1].split("_")
        return frozenset([*letters.replace("g", "imafd"), *named])
    return frozenset(value.split())


def lacking(needed: Iterable[str], features: Iterable[str]) -> list[str]:
    """Those of ``needed`` that are not among ``features``. Compilers and Linux differ on underscores."""
    present = {feature.replace("_", "") for feature in features}
    return sorted(feature for feature in needed if feature.replace("_", "") not in present)
