"""How well human walk cycles survive the simulation, and what it costs. Exits with 1 if a target is missed."""

import json
import subprocess
import sys

import rigs
import table
from command import run
from table import Row
from trial import Case, measure_apart

CASES = [
    Case("mannequin"),
    Case("quaternius_mannequin"),
    Case("cmu_02_01_walk"),
    Case("cmu_08_02_fast_walk"),
    Case("cmu_69_01_slow_walk"),
    Case("humanik_walk_cycle"),
]
ROWS = [
    Row("Speed against the cycle's", "speed_error", "%", 100, low=-5, high=5, optional=True),
    Row("Liveliness, least", "least_lively", "%", 100, low=75),
    Row("Liveliness, most", "most_lively", "%", 100, high=125),
    Row("Jitter against the cycle's", "jitter", "×", high=2),
    Row("Straightest knee against cycle's", "knee", "°", low=-8, high=8),
    Row("Foot slide, mean step", "slide", "cm", 100, high=1),
    Row("Foot slide, worst step", "worst_slide", "cm", 100),
    Row("Planted foot's turn, worst step", "turn", "°", high=5),
    Row("Penetration", "penetration", "cm", 100, high=1),
    Row("Simulated time over CPU time", "pace", "×"),
    Row("The same against the peer", "peer", "×", low=0.3, optional=True),
    Row("Memory above Blender's own", "memory", "MB", high=300),
]
PEER = rigs.FOLDER.parent / "peers" / "deepmimic_baseline.py"


def peer_pace() -> float | None:
    """Simulated seconds for each CPU second of DeepMimic's trained walker (Peng 2018) in PyBullet, here and now."""
    if not PEER.exists():
        print(f"Not run: the peer, which is not at {PEER}.")
        return None
    done = subprocess.run([sys.executable, PEER, "--speed-only"], capture_output=True, text=True, check=True)
    pace = float(json.loads(done.stdout)["sim_s_per_cpu_s"])
    print(f"The peer simulates {pace:.1f} s in a CPU second.")
    return pace


def main() -> int:
    given = table.options(__doc__)
    cases = table.chosen(CASES, given.rigs)
    peer, misses = peer_pace() if cases else None, 0
    for case in cases:
        figures = measure_apart(case, given.seconds)
        if peer and "pace" in figures:
            figures["peer"] = figures["pace"] / peer
        misses += table.show(case, table.walk_rows(given.seconds, style=6) + ROWS, figures, given.verbose)
    return table.finish(misses)


if __name__ == "__main__":
    run(main)
