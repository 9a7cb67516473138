"""The manual's links lead somewhere, and its commands are real."""

import re
import shlex
from pathlib import Path

import click
import pytest

from c4py import cli

ROOT = Path(__file__).resolve().parents[1]
README = ROOT / "README.md"
PAGES = [README, *sorted(ROOT.glob("docs/*.md"))]
FENCED = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def prose(page):
    return FENCED.sub("", page.read_text())


def links(page):
    """Each relative one, as its file and its anchor."""
    for target in re.findall(r"\]\((?!\w+://)([^)\s]+)\)", re.sub(r"`[^`\n]*`", "code", prose(page))):
        file, _, anchor = target.partition("#")
        yield (page.parent / file).resolve() if file else page, anchor


def anchors(page):
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def command_lines(page):
    for language, block in FENCED.findall(page.read_text()):
        prompt = "" if language == "sh" else r"\$ "
        for line in re.findall(rf"^{prompt}(.*\bc4py .*)", block.replace("\\\n", " "), re.MULTILINE):
            for part in re.split(r" && (?=(?:[^']*'[^']*')*[^']*$)", line):
                words = shlex.split(re.sub(r"^(\w+=\S* )*", "", part), comments=True)
                if words[:1] == ["c4py"]:
                    yield words[1:]


def parse(words):
    command = cli.group
    while isinstance(command, click.Group):
        _, command, words = command.resolve_command(click.Context(command), words)
    command.make_context("c4py", words)


@each_page
def test_links_and_anchors_resolve(page):
    for file, anchor in links(page):
        assert file.exists()
        assert not anchor or anchor in anchors(file), f"{file.name}#{anchor}"


def test_commands_parse():
    lines = [(page, words) for page in PAGES for words in command_lines(page)]
    assert len(lines) > len(cli.COMMANDS)
    for page, words in lines:
        try:
            parse(words)
        except click.UsageError as error:
            pytest.fail(f"{page.name}: c4py {shlex.join(words)}: {error.format_message()}")


def test_the_readme_lists_every_page_and_the_reference_every_command():
    assert set(PAGES[1:]) <= {file for file, _ in links(README)}
    assert set(cli.COMMANDS) <= set(re.findall(r"`(\w+)[ `]", prose(ROOT / "docs/reference.md")))
