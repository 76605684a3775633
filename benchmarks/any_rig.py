"""Stylised rigs, retargeting, control rigs and awkward scenes. Exits with 1 if a target is missed."""

import reading
import table
from command import run
from table import Row
from trial import CHANGES, Case, Figures, in_own_process, measure_apart

STANDARD_LEG = 0.85  # m
PLAIN = Case("mannequin")
CASES = [
    *(Case(name) for name in ("cesium_man", "mannequiny", "robot_expressive", "kaykit_knight")),
    *(Case(name, "cmu_02_01_walk") for name in ("cryptovoxels", "ik_rig_run", "rigify_ik", "rigify_fk")),
    *(Case(PLAIN.rig, change=change) for change in CHANGES),
]
ROWS = [
    Row("Foot slide, for a 0.85 m leg", "scaled_slide", "cm", 100, high=2),
    Row("Penetration", "penetration", "cm", 100),
    Row("Simulated time over CPU time", "pace", "×"),
]
# A changed scene must give the plain one's figures. Another frame rate samples the same motion at other times.
DIFFERENCES = [
    Row("Style error, less the plain case's", "legs_difference", "°", low=-0.5, high=0.5),
    Row("Slide, less the plain case's", "slide_difference", "cm", 100, low=-0.3, high=0.3),
    Row("Speed, less the plain case's", "speed_difference", "m/s", low=-0.02, high=0.02),
]
READING_TITLE = "reading a 700-bone rig and its cycle"
READING = [
    Row("Bones", "bones", low=700),
    Row("CPU time", "cpu", "s", high=2),
    Row("Memory", "memory", "MB", high=300),
    Row("CPU time with the cycle's repair", "ready", "s"),
]


def main() -> int:
    given = table.options(__doc__)
    plain: Figures = {}
    misses = 0
    for case in table.chosen(CASES, given.rigs):
        figures = measure_apart(case, given.seconds)
        rows = table.walk_rows(given.seconds, style=12) + ROWS
        if "slide" in figures:
            figures["scaled_slide"] = figures["slide"] * STANDARD_LEG / figures["leg"]
        if case.change:
            plain = plain or measure_apart(PLAIN, given.seconds)
            shared = {"legs", "slide", "speed"} & figures.keys() & plain.keys()
            figures |= {key + "_difference": figures[key] - plain[key] for key in shared}
            rows += DIFFERENCES
        misses += table.show(case, rows, figures, given.verbose)
    if any(word in READING_TITLE for word in given.rigs):
        misses += table.show(READING_TITLE, READING, in_own_process(reading.__file__), given.verbose)
    return table.finish(misses)


if __name__ == "__main__":
    run(main)
