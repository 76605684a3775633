"""Run as a script: bake each kind of shot, and print the lines whose operators reach a loop of `maths.stable`'s kind.

ruff bans those loops by name, but cannot see that `a * b` is of two complex arrays. So the source is imported with a
check compiled into each `*`, `**` and `abs`.
"""

import ast
import builtins
import operator
import os
import sys
from importlib.machinery import SourceFileLoader
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[1]
EXACT_POWERS = (-1, 0, 0.5, 1, 2)  # numpy has exact short cuts for these
found = set()


def is_array(value):
    return isinstance(value, np.ndarray) and value.size > 1


def is_unstable(name, first, second):
    if name.startswith("abs"):
        return is_array(first) and np.iscomplexobj(first)
    if not (is_array(first) or is_array(second)):
        return False
    if name == "pow":
        return np.iscomplexobj(first) or is_array(second) or second not in EXACT_POWERS
    return all(np.iscomplexobj(each) and np.any(np.real(each) * np.imag(each)) for each in (first, second))


def watched(name, place, *operands):
    if is_unstable(name.removeprefix("i"), operands[0], operands[-1]):
        found.add(place)
    return np.abs(*operands) if name == "absolute" else getattr(operator, name)(*operands)


class Watching(ast.NodeTransformer):
    def __init__(self, path):
        self.path = path

    def call(self, name, node, *operands):
        place = ast.Constant(f"{self.path}:{node.lineno}:{node.col_offset}")
        return ast.Call(ast.Name("_watched", ast.Load()), [ast.Constant(name), place, *operands], [])

    def visit_BinOp(self, node):
        self.generic_visit(node)
        name = {ast.Mult: "mul", ast.Pow: "pow"}.get(type(node.op))
        return self.call(name, node, node.left, node.right) if name else node

    def visit_AugAssign(self, node):
        self.generic_visit(node)
        if not isinstance(node.op, ast.Mult):
            return node
        old = ast.parse(ast.unparse(node.target)).body[0].value
        return ast.Assign([node.target], self.call("imul", node, old, node.value))

    def visit_Call(self, node):
        self.generic_visit(node)
        name = {"abs": "abs", "np.abs": "absolute"}.get(ast.unparse(node.func))
        return self.call(name, node, *node.args) if name else node


def get_code(loader, name, plain=SourceFileLoader.get_code):
    if not name.startswith("surefoot."):
        return plain(loader, name)
    path = Path(loader.path).resolve()
    tree = Watching(path.relative_to(ROOT)).visit(ast.parse(path.read_bytes()))
    return compile(ast.fix_missing_locations(tree), loader.path, "exec")


def bake_every_kind():
    import sets

    from surefoot import api

    rig, hill = api.add_mannequin(), sets.profile([(-5, 1.5), (20, -6), (22, -7.2), (90, -28)], width=60)
    api.walk(rig, seconds=3, pushes=[api.Push(1, (1, 0, 0), 1.0), api.Push(2, (-1, 0, 0), 4)])
    api.walk(rig, seconds=3, path=sets.curve([(0, 0), (0, -2), (1, -2)]), ground=sets.stairs(0.1, start=0.6))
    api.walk(rig, seconds=1, target=sets.link("Goal", None, (0, -4, 0)), obstacles=[sets.box((0, -2, 0), (1, 1, 1))])
    api.walk(rig, loop=True)
    api.walk(rig, seconds=1.5, jumps=[api.Jump(at=(0, -0.1), turn=20, distance=0.3)])
    api.snowboard(rig, ground=hill, gates=[(2, -12)])


if __name__ == "__main__":
    sys.path.insert(0, str(ROOT / "benchmarks"))
    builtins._watched, SourceFileLoader.get_code = watched, get_code
    bake_every_kind()
    print(*(f"unstable: {place}" for place in sorted(found)), "baked", sep="\n", flush=True)
    os._exit(0)
