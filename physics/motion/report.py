"""What a take measured about itself. The keys are public, as `Result.report`; units are metres and seconds."""

from typing import TypedDict


class PushReport(TypedDict):
    time: float
    detour: float
    detour_step: int
    steps_to_recover: int | None
    fell: bool
    rehearsed: bool


class JumpReport(TypedDict):
    height: float
    distance: float
    climb: float
    turn: float  # degrees
    landed: bool
    lift_off: float
    flight_time: float
    settling_time: float | None
    peak_force: float  # body weights
    slide: float | None  # this and the next are not measured in a running jump
    spin_drift: float | None
    trials: int


class GateReport(TypedDict):
    time: float
    distance: float
    passed: bool


class FlightReport(TypedDict):
    time: float  # of the take-off
    seconds: float
    spin: float  # degrees to the left
    landing_angle: float  # degrees between the board and the snow as they meet
    landing_slip: float  # and between the board's length and its travel


class BeatReport(TypedDict):
    name: str
    time: float
    end: float
    done: bool  # or else it was given up


class Report(TypedDict, total=False):
    strength: float
    assist_impulse: float  # N·s
    speed: float
    # A walk's.
    steps: int
    stumbles: list[float]
    pushes: list[PushReport]
    stray: float  # the furthest from its route
    stray_time: float
    arrived: bool  # with a path or a target
    runs: list[tuple[float, float]]  # when it began and ended each run
    mass_shift: float  # of the trunk, forwards
    loop: dict[str, float]
    trial: dict[str, object]
    beats: list[BeatReport]
    # A clip's.
    assisted: list[tuple[float, float]]  # when help began and ended
    rehearsed: int  # the stretches that were mended by trying again
    # A jump's.
    jumps: list[JumpReport]
    reachable_height: float
    # A snowboard run's. Angles are in degrees.
    gates: list[GateReport]
    flights: list[FlightReport]
    path_error: float  # the furthest from a drawn path
    hazard: str  # the ground that a fall is put down to
    top_speed: float
    slip_angle: float
    edge_angle: float
    edge_changes: int
    air_time: float
    stopped: bool
    braking_speed: float | None
    braking_distance: float | None
    binding_slip: float
    most_snow_work: float  # J
    board_length: float
    board_mass: float  # kg
