"""What the name of an action says of it."""

import re
from collections.abc import Iterable

WALK_WORDS = re.compile(
    r"walk|stroll|march|strut|gait|locomot|shambl|\blimp|camin|cammin|\banda|\bgeh|lauf|\bchod|ход|歩|走|걷"
)
RUN_WORDS = re.compile(r"\brun|jog|sprint|\bdash|\bcorr|\bcour|\brenn|бег|跑|走[るり]")
OTHER_WAYS = re.compile(r"back|bwd|revers|strafe|\bleft|\bright|\bside|turn")
OTHER_KINDS = re.compile(r"start|stop|crouch|sneak|crawl")
OTHER_ACTS = re.compile(
    r"idle|attack|melee|punch|kick|\bstab\b|slash|\bhit\b|shoot|jump|fall|\bair\b|\bfly|\bdie\b|death|danc|dodge|\broll\b|swim"
    r"|climb|\bsit\b|\bpose\b"
)


def _words(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[_\d]", " ", name).lower()


def named_as_run(name: str) -> bool:
    return bool(RUN_WORDS.search(_words(name)))


def named_as_other(name: str) -> bool:
    """Whether it is said to be something other than an upright forward walk."""
    return any(words.search(_words(name)) for words in (RUN_WORDS, OTHER_WAYS, OTHER_KINDS, OTHER_ACTS))


def named_as_walk(name: str) -> bool:
    """Whether it is said to be a forward walk, of any kind."""
    words = _words(name)
    return bool(WALK_WORDS.search(words)) and not any(
        other.search(words) for other in (RUN_WORDS, OTHER_WAYS, OTHER_ACTS)
    )


def named_as_plain_walk(name: str) -> bool:
    return named_as_walk(name) and not named_as_other(name)


def named_as_walks(names: Iterable[str]) -> list[str]:
    """Those that have a word for walking, the likeliest first."""
    walks = (name for name in names if WALK_WORDS.search(_words(name)))
    return sorted(walks, key=lambda name: (named_as_other(name), len(name), name))
