"""Every refusal that Surefoot makes. Each message names the cause and the fix."""


class SurefootError(Exception):
    """Base of every refusal. The scene is as it was before the call."""


class RigError(SurefootError):
    """The armature, or its bone map, does not describe a humanoid."""


class CycleError(SurefootError):
    """The action holds no walk cycle."""


class SettingError(SurefootError):
    """An argument, or a scene object given as one, cannot be used."""


class SimulationError(SurefootError):
    """The solver gave no usable result."""


class TableError(SurefootError):
    """A file of trials cannot be read, or holds too few to analyse."""
