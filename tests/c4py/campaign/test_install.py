"""An installed c4py runs a campaign with no checkout in reach."""

import json
import shutil
import subprocess
import sys
import sysconfig
import tomllib
import venv
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[3]
PIP = (sys.executable, "-m", "pip", "-q", "--no-input", "--disable-pip-version-check")
OFFLINE = ("--no-deps", "--no-index", "--no-build-isolation", "--no-cache-dir")


def run(*words, **options):
    done = subprocess.run(words, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("way", ["wheel", "git"])
def test_an_installed_copy_runs_a_campaign(need, tmp_path, way):
    (source := tmp_path / "source").mkdir()
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    for package in project["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]:
        shutil.copytree(ROOT / package, source / package, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(ROOT / name, source)
    if way == "wheel":
        run(*PIP, "wheel", *OFFLINE, source)
        (requirement,) = tmp_path.glob("*.whl")
    else:
        git = (need("git"), "-C", source, "-c", "user.name=c4py", "-c", "user.email=c4py@example.org")
        for step in (("init",), ("add", "."), ("commit", "--no-gpg-sign", "-m", "All")):
            run(*git, *step)
        requirement = f"git+{source.as_uri()}"
    venv.create(tmp_path / "venv", symlinks=True)
    (packages,) = tmp_path.glob("venv/lib/*/site-packages")
    run(*PIP, "install", *OFFLINE, "--target", packages, requirement)
    shutil.rmtree(source)
    # The dependencies come from here. A folder named in a .pth file has its own .pth files ignored,
    # and with them the editable install of the checkout.
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    c4py = (tmp_path / "venv/bin/python", "-I", packages / "bin/c4py")
    if way == "wheel":
        run(*c4py, "init")
        assert f'cc = "{need("gcc")}"' in (tmp_path / "c4py.toml").read_text()
    summary = json.loads(run(*c4py, "fuzz", "--cc", need("gcc"), "--time", "0.1s", "--seed", "1", "--json"))
    assert summary["subjects"] > 0
