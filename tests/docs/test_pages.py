"""The manual is whole: its links lead somewhere, and it has all of the API."""

import dataclasses
import inspect
import re

import manual
import pytest

from surefoot import api

API_PAGE = manual.ROOT / "docs" / "reference" / "api.md"


def links(page):
    """Each local link, as a file and an anchor."""
    found = re.findall(r'\]\(([^)\s]+)\)|src="([^"]+)"', manual.prose(page))
    parts = [(markdown or html).partition("#") for markdown, html in found if "://" not in markdown + html]
    return [((page.parent / file).resolve() if file else page.resolve(), anchor) for file, _, anchor in parts]


def anchors(page):
    headings = re.findall(r"^#+ (.+)$", manual.prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", manual.PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    broken = [f"{file}#{at}" for file, at in links(page) if not file.exists() or (at and at not in anchors(file))]
    assert broken == []


def test_the_readme_lists_every_page():
    readme, *others = manual.PAGES
    assert {page.resolve() for page in others} <= {file for file, _ in links(readme)}


def test_every_picture_is_shown_and_together_they_are_small():
    pictures = {file.resolve() for file in manual.ROOT.glob("docs/**/*.*") if file.suffix != ".md"}
    assert pictures <= {file for page in manual.PAGES for file, _ in links(page)}
    assert sum(picture.stat().st_size for picture in pictures) <= 5e6


def test_the_api_page_has_every_public_name_and_the_manual_no_other():
    assert set(api.__all__) - set(re.findall(r"\bapi\.(\w+)", manual.text(API_PAGE))) == set()
    named = {name for page in manual.PAGES for name in re.findall(r"\bapi\.(?!md\b|py\b)(\w+)", manual.text(page))}
    assert named - set(api.__all__) == set()


@pytest.mark.parametrize("name", api.__all__)
def test_every_argument_and_field_is_on_a_page_that_names_its_owner(name):
    owner = getattr(api, name)
    if not (inspect.isfunction(owner) or dataclasses.is_dataclass(owner)):
        assert isinstance(owner, str) or inspect.isclass(owner)
        return
    parameters = inspect.signature(owner).parameters.values()
    arguments = {each.name for each in parameters if each.kind not in (each.VAR_KEYWORD, each.VAR_POSITIONAL)}
    stem = name.removesuffix("_steps")
    pages = "\n".join(text for text in map(manual.text, manual.PAGES) if re.search(rf"(api\.|`){stem}\b", text))
    assert arguments - set(re.findall(r"\w+", " ".join(re.findall(r"`([^`]+)`", pages.replace("```", "`"))))) == set()
