"""Every Python block of the manual runs. See docs/contributing.md."""

import ast
import re
import textwrap

import bpy
import manual
import pytest
from snippet_props import PROPS

import surefoot
from surefoot import api
from surefoot.mannequin import add_mannequin


def compiled(page, line, note, code):
    """With the note's values in place of those that the block gives for the same keywords."""
    source = "\n" * (line - 1) + textwrap.dedent(code).replace("bl_ext.user_default.surefoot", "surefoot")
    tree = ast.parse(source)
    cheaper = {each.arg: each.value for each in ast.parse(f"f({note})", mode="eval").body.keywords}
    keywords = [node for node in ast.walk(tree) if isinstance(node, ast.keyword) and node.arg in cheaper]
    assert {keyword.arg for keyword in keywords} == set(cheaper), f"line {line} notes a keyword that it does not use"
    for keyword in keywords:
        keyword.value = cheaper[keyword.arg]
    return compile(tree, str(page), "exec")


@pytest.fixture
def enabled():
    bpy.ops.wm.read_factory_settings(use_empty=True)
    surefoot.register()
    yield
    surefoot.unregister()


@pytest.mark.parametrize("page", [page for page in manual.PAGES if manual.blocks(page, "python")], ids=lambda p: p.name)
def test_the_python_blocks_run(page, enabled, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    bpy.context.scene.frame_end = 72
    rig = add_mannequin()
    names = {"bpy": bpy, "api": api, "rig": rig} | PROPS.get(page.name, lambda rig: {})(rig)
    bpy.context.view_layer.objects.active = rig
    for block in manual.blocks(page, "python"):
        exec(compiled(page, *block), names)


@pytest.mark.parametrize("page", manual.PAGES, ids=lambda page: page.name)
def test_the_commands_name_real_targets_and_scripts(page):
    code = "\n".join([*(code for *_, code in manual.blocks(page, "sh")), *re.findall("`(.+?)`", manual.prose(page))])
    targets = re.findall(r"^([\w-]+):", manual.text(manual.ROOT / "Makefile"), re.M)
    assert set(re.findall(r"^make ([a-z][\w-]*)", code, re.M)) <= set(targets)
    scripts = re.findall(r"(?<![\w/])(?:benchmarks|examples|physics|requirements|tests|tools)/[\w/.-]+\.\w+", code)
    assert [script for script in scripts if not (manual.ROOT / script).exists()] == []
