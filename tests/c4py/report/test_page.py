"""The page, as Chromium shows it."""

import json
import shlex
import shutil
import subprocess
import sys
from dataclasses import replace

import pytest

from c4py.campaign.store import FILE, Store, TargetRow
from c4py.finding.cause import Affected
from c4py.finding.folder import load_finding, update_finding
from c4py.triage.report import with_report
from harness.observation import Observation, Verdict

WEEK = 7 * 86400


def texts(page, selector):
    """Also of what is folded away."""
    script = "return [...document.querySelectorAll(arguments[0])].map(each => each.textContent)"
    return page.execute_script(script, selector)


def words(page, selector):
    return [" ".join(text.split()) for text in texts(page, selector)]


def one(page, selector):
    return page.find_element("css selector", selector)


def pasted(command):
    """The words that a shell makes of it."""
    ended = subprocess.run(["sh", "-c", f"printf '%s\\n' {command}"], capture_output=True, text=True)
    return ended.stdout.splitlines()


def test_a_forbidden_state_has_its_source_states_assembly_and_graphs(real, show):
    page, finding = show(real.out), f"#{real.forbidden.name}"
    assert words(page, "h1") == ["2 findings"]
    assert not one(page, f"{finding} .source").is_displayed()
    one(page, f"{finding} > summary").click()
    assert "atomic_store_explicit(x, 1, memory_order_seq_cst)" in one(page, f"{finding} .source").text
    assert words(page, f"{finding} tr.forbidden") == ["0:r0=0; 1:r0=0; forbids"]
    assert len(words(page, f"{finding} tr.allowed")) == 3
    assert "P0:" in one(page, f"{finding} .assembly").text
    assert "It breaks the axiom" in texts(page, f"{finding} .execution")[0]
    widths = page.execute_script(
        "return Promise.all([...document.images].map(async each => {"
        "each.loading = 'eager'; await each.decode(); return each.naturalWidth}))"
    )
    assert [width > 300 for width in widths] == [True, True]
    assert page.execute_script("return performance.getEntriesByType('resource').length") == 0


def test_hostile_names_and_output_stay_text_in_the_page(real, show):
    page = show(real.out)
    assert page.execute_script("return [window.pwned, document.scripts.length]") == [None, 1]
    assert texts(page, "img:not(.execution img)") == []
    assert texts(page, "header code") == [str(real.out)]
    assert f"{real.output}\nbell\\x07, end\\x1f" in texts(page, f"#{real.crash.name} .output code")[0]
    for folder in (real.crash, real.forbidden):
        assert texts(page, f"#{folder.name} .source code")[0].startswith(f"C {real.name}")
        assert [pasted(command) for command in texts(page, f"#{folder.name} .command")] == [
            [*shlex.split(real.cc), "-c", "test.c"],
            ["c4py", "replay", str(folder)],
            ["sh", str(folder / "reproduce.sh")],
            ["c4py", "isolate", str(folder)],
        ]


@pytest.mark.parametrize("method", ["check", "run"])
def test_hostile_names_stay_text_in_the_shell_and_the_c_source(real, copy, show, method):
    folders = [copy / "findings" / each.name for each in (real.crash, real.forbidden)]
    if method == "run":
        for folder in folders:
            finding = load_finding(folder)
            finding = replace(finding, target=replace(finding.target, method="run"))
            update_finding(finding.with_reproducer(finding.bench()), folder)
    page = show(copy.rename(moved := copy.with_name(real.out.name)))
    crash, forbidden = (
        subprocess.run(["sh", "-c", command], capture_output=True, text=True, cwd=moved.parent)
        for folder in folders
        for command in texts(page, f"#{folder.name} .command")
        if command.startswith("sh ")
    )
    assert crash.returncode == 1
    assert real.output in crash.stderr
    assert forbidden.returncode in ((1,) if method == "check" else (0, 1)), (
        forbidden.stderr
    )  # a run needs luck
    assert real.name in forbidden.stdout
    source = moved / "findings" / real.forbidden.name / "test.c"
    assert "pwned" not in subprocess.check_output(
        ["gcc", "-S", "-o", "-", "-x", "c", "-"], input=source.read_text(), text=True
    )
    assert not [*real.root.rglob("pwned"), *moved.parent.rglob("pwned")]


def test_a_finding_of_a_run_shows_its_counts_and_the_assembly_of_its_report(real, copy, show):
    finding = load_finding(real.forbidden)
    seen = Observation(Verdict.FORBIDDEN, {(0, 0): 3, (0, 1): 1200}, frozenset({(0, 0)}), 1203)
    finding = with_report(replace(finding, seen=seen, files={}))
    shutil.rmtree(folder := copy / "findings" / real.forbidden.name)
    folder.mkdir()
    shutil.copy(real.forbidden / "finding.json", folder)
    update_finding(finding, folder)
    page = show(copy)
    assert "A forbidden state, in 3 of 1,203 iterations." in words(page, ".facts dd")
    assert words(page, ".states tbody tr")[:3] == [
        "0:r0=0; 1:r0=0; forbids 3",
        "0:r0=0; 1:r0=1; allows 1,200",
        "0:r0=1; 1:r0=0; allows 0",
    ]
    assert "P1:" in texts(page, ".assembly code")[0]


@pytest.mark.slow
def test_it_needs_no_compiler(real, show, tmp_path):
    page = show(real.out, env={"PATH": str(tmp_path), "C4PY_CACHE": str(tmp_path), "C4PY_HOST_CC": ""})
    assert "P0:" in texts(page, ".assembly code")[0]
    assert "It cannot be drawn here" in words(page, ".execution")[0]
    assert len(texts(page, ".execution img")) == 1


def test_a_folder_brings_no_script_and_no_file_from_elsewhere(real, copy, show, tmp_path):
    folder = copy / "findings" / real.forbidden.name
    (folder / "execution.svg").write_text("<svg xmlns='http://www.w3.org/2000/svg' onload='pwned=1'/>")
    (tmp_path / "private").write_text("a private note")
    (folder / "link.txt").symlink_to(tmp_path / "private")
    (folder / "notes.txt").write_text("filed upstream")
    (folder / "test.o").write_bytes(b"\x7fELF\0\0\1")
    page = show(copy)
    assert page.execute_script("return window.pwned") is None
    assert "a private note" not in page.page_source
    assert {"notes.txtfiled upstream", "test.oNot shown: it is not text."} <= set(words(page, ".file"))


@pytest.mark.parametrize(
    "change", [{"version": 99}, {"text": "C"}, {"message": None}, {"iterations": "x"}, {"states": 3}, None]
)
def test_a_damaged_finding_is_named_and_the_rest_are_shown(real, copy, show, change):
    path = copy / "findings" / real.forbidden.name / "finding.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | change) if change else path.read_text()[:99])
    page = show(copy, status=2)
    assert [str(path) in notice for notice in words(page, ".notice")] == [True]
    assert words(page, ".finding .kind") == ["compiler-crash"]


def test_a_damaged_store_costs_only_the_counts(copy, show):
    (copy / FILE).write_bytes(b"no database" * 100)
    page = show(copy)
    assert words(page, ".notice")[0].startswith("The counts are lost")
    assert words(page, "h1") == ["2 findings"]


def test_an_empty_campaign_does_not_look_clean(show, tmp_path):
    Store(tmp_path / "empty").close()
    assert words(show(tmp_path / "empty", status=3), "h1.unsure") == ["No subject was judged"]


def test_a_campaign_that_runs_and_is_then_killed_shows_what_it_committed(show, tmp_path):
    writer = f"""
import pathlib, c4py.campaign.store
store = c4py.campaign.store.Store(pathlib.Path({str(tmp_path / "out")!r}))
with store.transaction():
    store.count("gcc", {{"subjects": 5, "ok": 5}})
with store.transaction():
    store.count("gcc", {{"subjects": 70, "ok": 70}})
    input("writing\\n")
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", writer], **pipes) as process:
        assert process.stdout.readline() == b"writing\n"
        assert words(show(tmp_path / "out"), "h1, .figures dd")[:2] == ["No findings", "5"]
        process.kill()
    assert words(show(tmp_path / "out"), "h1, .figures dd")[:2] == ["No findings", "5"]


@pytest.fixture
def weeks(copy, add_findings):
    """Three weeks at 100 subjects a second, with 300 more findings."""
    ids = add_findings(copy, 300)
    (copy / FILE).unlink()
    with Store(copy) as store, store.transaction():
        store.begin_session(7)
        for name, banner, architecture in (
            ("native", "gcc (Debian 9.9.0-14+deb12u1) 9.9.0", "x86-64"),
            ("cross", "aarch64-linux-gnu-gcc (Debian 9.9.0-14) 9.9.0", "aarch64"),
        ):
            store.describe(TargetRow(name, name, banner, architecture, "local", "run"))
        store.count("cross", {"unknown": 9})
        store.count_reasons({"<b>an instruction</b> is not modelled": 7})
        store.count_transforms({"from-another-release": 4})
        for step, identity in enumerate(ids, 1):
            store.count("cross", {"subjects": WEEK, "ok": WEEK})
            store.sample(step * WEEK / 100, step)
            store.hit(identity)
    return copy


def test_weeks_of_figures(weeks, show):
    page = show(weeks)
    assert words(page, "#summary tbody td") == [
        *("Subjects with no verdict", "9"),
        *("<b>an instruction</b> is not modelled", "7"),
        *("Other reasons", "2"),
    ]
    assert words(page, ".plot small")[::2] == [
        "100 on average, 100 at most",
        "300 findings, the last after 504h00m",
    ]
    assert words(page, ".plot:first-child text")[-5:] == ["0d", "5d", "10d", "15d", "20d"]
    assert "gcc 9.9.0 no findings 181,440,000 subjects, 9 unknown none passed 0 subjects" in [
        text.replace("not tested", "").strip() for text in words(page, "#matrix tbody tr")
    ]
    assert words(page, ".bars li") == ["from-another-release 4"]


def test_hundreds_of_findings_can_be_filtered_and_linked(real, weeks, show):
    page = show(weeks)
    one(page, "#filter input").send_keys("PASS_217_ crash")
    assert words(page, ".finding:not([hidden]) h3, output") == ["1 of 302 shown", "crash in pass_217_"]
    page.get(f"{page.current_url}#{real.forbidden.name}")
    page.refresh()
    assert one(page, f"#{real.forbidden.name} .source").is_displayed()
    one(page, "#filter option[value=forbidden]").click()
    assert words(page, ".finding:not([hidden]) .kind") == ["forbidden"]


def test_suppressed_findings_are_only_listed(real, show, tmp_path):
    (tmp_path / "c4py.toml").write_text('[[suppress]]\nkind = "forbidden"\n')
    page = show(real.out, "--config", tmp_path / "c4py.toml")
    assert words(page, "h1, .finding .kind, #suppressed code") == [
        "1 finding",
        "compiler-crash",
        real.forbidden.name,
    ]


LOWEST_CONTRAST = """
const light = (colour) => {
  const [r, g, b] = colour.match(/[\\d.]+/g).map(c => c / 255)
    .map(c => c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4);
  return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
};
const behind = (each) => {
  const colour = getComputedStyle(each).backgroundColor;
  return colour.startsWith("rgba") ? behind(each.parentElement) : colour;
};
return [light(behind(document.body)), Math.min(...[...document.querySelectorAll("body *")].map(each => {
  const ratio = light(getComputedStyle(each).color) / light(behind(each));
  return Math.max(ratio, 1 / ratio);
}))];
"""


def test_it_fits_a_phone_and_has_contrast_in_light_and_dark(real, show):
    page = show(real.out)
    page.execute_script("document.querySelectorAll('details').forEach(each => each.open = true)")
    screen = {"width": 320, "height": 640, "deviceScaleFactor": 1, "mobile": True}
    page.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
    assert page.execute_script("return document.documentElement.scrollWidth") == 320
    for scheme in ("light", "dark"):
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        page.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})
        background, contrast = page.execute_script(LOWEST_CONTRAST)
        assert (background > 0.5) == (scheme == "light")
        assert contrast >= 4.5  # WCAG's level AA


def test_a_reduced_finding_opens_with_its_first_screen_and_its_compilers(real, copy, show):
    folder = copy / "findings" / real.forbidden.name
    other = Affected("clang <i> -O2", "clang version 99", "aarch64")
    finding = with_report(replace(load_finding(folder), reduced=True, affected=(other,)))
    update_finding(finding, folder)
    page = show(copy)
    one(page, f"#{folder.name} > summary").click()
    assert "miscompiles" in one(page, f"#{folder.name} h3").text
    assert "int P0(_Atomic int *x" in one(page, ".screen pre").text
    assert texts(page, ".screen .m") and "Rule" in words(page, ".screen dt")
    assert one(page, ".screen a").get_attribute("href").startswith("https://godbolt.org/clientstate/")
    assert texts(page, f"#{folder.name} .compilers code") == [real.cc, other.cc]
    one(page, "#filter option[value^=clang]").click()
    assert words(page, ".finding:not([hidden]) .kind") == ["forbidden"]
