"""Which actions sound like a plain forward walk."""

import re
from collections.abc import Iterable

WALK_WORDS = re.compile("walk|stroll|march|strut|gait|locomot|camin|geh|lauf|ход|歩|走|걷", re.IGNORECASE)
OTHER_WAYS = re.compile("back|bwd|strafe|left|right|side|turn|start|stop|crouch", re.IGNORECASE)


def named_as_walks(names: Iterable[str]) -> list[str]:
    """The likeliest first."""
    return sorted(filter(WALK_WORDS.search, names), key=lambda name: (bool(OTHER_WAYS.search(name)), len(name), name))
