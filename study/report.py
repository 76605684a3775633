"""From files of trials to report.html. It needs neither Blender nor PyBullet."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..errors import SettingError
from . import sections
from .columns import CROUCHES
from .costs import Costs, read_costs
from .findings import cost_findings, detour_findings
from .folder import ENERGY_FILE, RECORD, REPORT_FILE, TRIALS_FILE, read_record, trials_file
from .markup import GENERATOR, page, tag
from .sample import joined, read_sample
from .statistics import Analysis, analyse
from .storage import write_whole, writing

_MOST_NAMED = 4  # subjects in the title
_METHOD = (
    "This repeats the experiment of Yoonsang Lee, Kyungho Lee, Soon-Sun Kwon, Jiwon Jeong, Carol O'Sullivan, Moon Seok "
    "Park and Jehee Lee, “Push-Recovery Stability of Biped Locomotion”, ACM Transactions on Graphics 34(6), 2015, and "
    "numbers its tables and figures as they did. A walker is pushed at the left shoulder. The detour is the furthest "
    "that its centre of mass gets from its line."
)


@dataclass(frozen=True)
class StudyReport:
    path: Path
    analysis: Analysis
    people: Analysis | None
    costs: list[Costs]
    notes: list[str]  # what a reader must know, such as a model that could not be fitted

    def summary(self) -> str:
        analysis = self.analysis
        lines = [f"{analysis.trials} trials, {analysis.falls} falls."]
        for number, group in analysis.groups.items():
            lines.append(f"Group {number}: {group.size} trials.")
            if group.model:
                lines.append("  F: " + ", ".join(f"{name} {test.f:.2f}" for name, test in group.model.tests.items()))
                lines += [f"  {f.verdict}: {f.claim}, {f.interval} {f.measure}" for f in detour_findings(group)]
        for costs in self.costs:
            lines.append(f"Cost of transport of {costs.subject}:")
            lines += [f"  {f.verdict}: {f.claim}, {f.interval} {f.measure}" for f in cost_findings(costs)]
        return "\n".join(lines)


def make_report(studies: Sequence[Path], human: Path | None = None, out: Path | None = None) -> StudyReport:
    """Each study is a folder or a file of trials. Their subjects are analysed together."""
    files = list({path.resolve(): path for path in map(trials_file, studies)}.values())
    sample, people = joined([read_sample(path) for path in files]), read_sample(human) if human else None
    out = _destination(files, out)
    folders = [path.parent for path in files if path.name == TRIALS_FILE]
    costs = [each for path in folders if (path / ENERGY_FILE).exists() for each in read_costs(path / ENERGY_FILE)]
    label = "People" if sample.has("sex") and people is None else "Character" + "s" * (len(sample.names) > 1)
    sources = {label: analyse(sample)}
    if people is not None:
        sources["People"] = analyse(people)
    notes = [f"{name}, {problem}" for name, analysis in sources.items() for problem in analysis.problems]
    notes += [note for folder in folders for note in _bent_knees(folder)]
    named = ", ".join(sample.names) if len(sample.names) <= _MOST_NAMED else f"{len(sample.names)} subjects"
    read = "Trials: " + ", ".join(f"{path.resolve().parent.name}/{path.name}" for path in files) + "."
    parts = [tag("p", _METHOD), tag("p", read, f" People: {human.name}." if human else "")]
    parts += [tag("p", note, class_="note") for note in notes]
    for section in (
        sections.findings(sources, costs),
        sections.counts(sources),
        sections.detours(sources),
        sections.speed_model(sources),
        sections.comparisons(sources),
        sections.stride_model(sources),
        sections.gait_types(sources),
        sections.transport(costs),
    ):
        parts += section
    write_whole(out, page(f"Push recovery: {named}", parts))
    return StudyReport(out, sources[label], sources["People"] if people is not None else None, costs, notes)


def _destination(files: list[Path], out: Path | None) -> Path:
    out = out or (files[0].parent if len(files) == 1 else Path())
    out = out / REPORT_FILE if out.is_dir() else out
    own = [path.resolve() for path in files] == [(out.parent / TRIALS_FILE).resolve()]
    if out.name == REPORT_FILE and (out.parent / RECORD).exists() and not own:
        raise SettingError(f"'{out}' belongs to the study in that folder. Pick another name for this report.")
    with writing(out):
        if out.exists() and GENERATOR.encode() not in out.read_bytes()[:500]:
            raise SettingError(f"'{out}' exists and is no study's report, so it is kept. Pick another name.")
    return out


def _bent_knees(folder: Path) -> list[str]:
    return [
        f"The cycle of {subject['name']} already bends the standing knee by {subject['knee']:.0f}°. A crouch is the "
        f"least bend, so one of {' or '.join(f'{level}°' for level in CROUCHES[1:] if level <= subject['knee'])} "
        "hardly changes the knees, though it leans the trunk, and “upright” means the cycle as it is."
        for subject in (read_record(folder) or {}).get("subjects", [])
        if subject.get("knee", 0) >= CROUCHES[1]
    ]
