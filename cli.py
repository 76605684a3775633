"""The `surefoot` command: run a push-recovery study or a tuning on a .blend, or make a study's report."""

import argparse
import os
import sys
import traceback
from collections.abc import Generator, Sequence
from pathlib import Path
from typing import Any, NoReturn

from .errors import SettingError, SurefootError
from .runtime.progress import followed

_EVERY = 5.0  # s between lines of progress
_INTERRUPTED = 130


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="surefoot", description=__doc__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    study = commands.add_parser("study", help="run the trials of a study, or go on with them, and write its report")
    tune = commands.add_parser("tune", help="search for gains that suit a character, and save them as a preset")
    report = commands.add_parser("report", help="write the report of studies or files of trials; needs no Blender")
    for each in (study, tune):
        each.add_argument("blend", type=Path, help="a .blend file, which is only read")
        each.add_argument("--rig", action="append", help="an armature's name (default: the only or the active one)")
        each.add_argument("--cycle", help="the action that holds the walk (default: as set on the rig)")
        each.add_argument("--frames", type=float, nargs=2, metavar=("FIRST", "LAST"), help="of that action")
        each.add_argument("--preset", type=Path, help="a file of tuned gains (default: as set on the rig)")
        each.add_argument("--seed", type=int)
        each.add_argument("--cores", type=int, help="local worker processes (default: one for each core)")
        each.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask scheduler's workers")
    study.add_argument("--trials", type=int, help="in all (default: 1000); repeat --rig for several subjects")
    study.add_argument("--out", type=Path, help="the study's folder (default: study)")
    study.add_argument("--no-energy", dest="energy", action="store_false", help="leave out the cost of transport")
    tune.add_argument("--generations", type=int, help="of the search")
    tune.add_argument("--out", type=Path, default=Path("gains.json"), help="the preset (default: gains.json)")
    report.add_argument("studies", type=Path, nargs="+", metavar="STUDY", help="a study's folder, or a file of trials")
    report.add_argument("--out", type=Path, help="the page (default: report.html beside the trials)")
    for each in (study, report):
        each.add_argument("--human", type=Path, help="a file of people's trials, to show beside the character's")
    for each, work in ((study, _study), (tune, _tune), (report, _report)):
        each.set_defaults(work=work)
    return parser


def _report(studies: list[Path], human: Path | None = None, out: Path | None = None) -> int:
    from .study.report import make_report

    report = make_report(studies, human, out)
    _tell(f"{report.summary()}\nWrote {report.path}", report.notes)
    return int(report.analysis.groups[2].model is None)


def _study(blend: Path, rig: Sequence[str] = (), **given: Any) -> int:
    rigs = _open(blend, rig, given)
    from . import api

    study = _follow(api.push_study_steps(rigs, **given))
    _tell(f"{study.report.summary()}\nWrote {study.folder}", study.warnings)
    return 0


def _tune(blend: Path, rig: Sequence[str] = (), **given: Any) -> int:
    if len(rig) > 1:
        raise SettingError("A tuning is for one character. Give --rig once.")
    ((armature, keywords),) = _open(blend, rig, given)
    from . import api

    tuning = _follow(api.tune_steps(armature, **keywords, **given))
    _tell(f"{tuning.summary()}\nWrote {given['out']}", tuning.warnings)
    return 0


def _open(blend: Path, names: Sequence[str], given: dict[str, Any]) -> list[tuple[Any, dict[str, Any]]]:
    """Each rig with its saved settings. Options that replace one of those are moved out of `given`."""
    try:
        import bpy
    except ImportError as error:
        raise SettingError("Reading a .blend needs Blender as a module. Run: pip install bpy") from error
    from . import register
    from .scene.settings import active_rig
    from .scene.study_settings import subject_keywords

    if not hasattr(bpy.types.Object, "surefoot"):
        register()
    try:
        bpy.ops.wm.open_mainfile(filepath=str(blend.absolute()), load_ui=False, use_scripts=False)
    except RuntimeError as error:
        raise SettingError(f"'{blend}' cannot be opened as a .blend. {str(error).strip()}") from error
    armatures = {each.name: each for each in bpy.context.scene.objects if each.type == "ARMATURE"}
    if not armatures:
        raise SettingError(f"The scene of '{blend}' has no armature. Pick a file with a rigged character.")
    rigs = [armatures.get(name) for name in names or armatures]
    if not names and len(rigs) > 1:
        rigs = [active_rig(bpy.context)]
    if None in rigs:
        raise SettingError(f"Give --rig with one of the armatures in '{blend}': {', '.join(armatures)}.")
    own = {name: given.pop(name) for name in ("cycle", "frames", "preset") if name in given}
    return [(rig, subject_keywords(rig) | own) for rig in rigs]


def _follow(steps: Generator[float, None, Any]) -> Any:
    end = "\r" if sys.stderr.isatty() else "\n"
    return followed(steps, lambda share: print(f"{share:.0%} done", end=end, file=sys.stderr, flush=True), _EVERY)


def _tell(summary: str, warnings: Sequence[str]) -> None:
    print(summary, flush=True)
    for warning in warnings:
        print(f"Warning: {warning}", file=sys.stderr)


def main(arguments: Sequence[str] | None = None) -> int:
    given = {name: value for name, value in vars(_parser().parse_args(arguments)).items() if value is not None}
    try:
        status: int = given.pop("work")(**given)
        return status
    except SurefootError as error:
        print(f"Error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("Stopped. A study keeps its finished trials: run the same command to go on.", file=sys.stderr)
        return _INTERRUPTED


def run() -> NoReturn:
    """Blender's module can hang or crash in a normal exit, so once it is loaded the process ends at once."""
    output: Any = sys.stdout
    output.reconfigure(errors="backslashreplace")
    try:
        status = main()
    except BrokenPipeError:
        os._exit(1)
    except Exception:
        traceback.print_exc()
        status = 1
    if "bpy" not in sys.modules:
        sys.exit(status)
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(status)
