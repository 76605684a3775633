"""docs/guide/troubleshooting.md keeps step with the messages in the source."""

import ast
import functools
import re

import build_zip
import manual

PAGE = manual.ROOT / "docs" / "guide" / "troubleshooting.md"
GAP = "…"  # stands for whatever a message fills in, and on the page for any words left out
# A SettingError is about one argument and says what it must be, so the page need not repeat it.
EXPLAINED = {"InstallError", "RigError", "CycleError", "SimulationError"}


def wording(node):
    if isinstance(node, ast.JoinedStr):
        return "".join(part.value if isinstance(part, ast.Constant) else GAP for part in node.values)
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else ""


def wordings(node):
    return {text for each in ast.walk(node) if (text := wording(each))}


@functools.cache
def trees():
    files = [file for file in build_zip.source_files() if file.suffix == ".py"]
    return {file: ast.parse(manual.text(manual.ROOT / file)) for file in files}


def quoted():
    """A row of the page starts with the messages that it explains, each in curly quotes."""
    cells = re.findall(r"^\| (“.*?) \|", manual.text(PAGE), re.M)
    return [quote for cell in cells for quote in re.findall("“(.+?)”", cell)]


def says(message, quote):
    return re.search(".*".join(re.escape(part.strip()) for part in quote.split(GAP)), message)


def test_every_quoted_message_is_in_the_source():
    messages = set().union(*map(wordings, trees().values()))
    assert len(quoted()) > 20
    assert [quote for quote in quoted() if not any(says(message, quote) for message in messages)] == []


def test_every_refusal_of_an_install_a_rig_a_cycle_or_a_simulation_is_on_the_page():
    quotes, unexplained = quoted(), []
    for file, tree in trees().items():
        for call in ast.walk(tree):
            if isinstance(call, ast.Call) and getattr(call.func, "id", None) in EXPLAINED:
                messages = wordings(call)
                if any(len(message.split()) > 2 for message in messages):
                    if not any(says(message, quote) for message in messages for quote in quotes):
                        unexplained.append(f"{file}:{call.lineno} {max(messages, key=len)}")
    assert not unexplained, "\n".join(unexplained)
