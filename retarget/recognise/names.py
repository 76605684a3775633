"""What a bone's name suggests. Names are evidence only: the same word means different bones in different families."""

import re
import unicodedata
from dataclasses import dataclass

# The words for each part, with separators and sides taken out. `Leg` is the shin in Mixamo, HumanIK and CMU rigs but
# the thigh in many VRM avatars; `Shoulder` is the collar bone in most families but the upper arm in SMPL.
WORDS = {
    "pelvis": "hips hip pelvis 下半身 腰",
    "spine": "spine abdomen waist lowerback chest upperchest torso thorax abdomenlower abdomenupper chestlower "
    "chestupper upperback 上半身",
    "neck": "neck lowerneck upperneck necklower neckupper necktwist 首",
    "head": "head skull 頭",
    "collar": "clavicle collar collarbone shoulder scapula 肩",
    "upper_arm": "upperarm uparm armupper arm shoulder shldr humerus bicep 腕",
    "forearm": "forearm lowerarm lowarm loarm armlower elbow radius ulna ひじ",
    "hand": "hand wrist 手首",
    "thigh": "thigh upleg upperleg legupper leg hip femur 足",
    "shin": "shin calf lowerleg lowleg loleg leglower leg knee tibia shank ひざ",
    "foot": "foot ankle 足首",
    "toe": "toe toes toebase ball つま先 足先",
}
CENTRAL = frozenset({"pelvis", "spine", "neck", "head"})
SIDE_WORDS = dict.fromkeys("l left lft lf 左".split(), "l") | dict.fromkeys("r right rgt rt 右".split(), "r")
# Bones that drive others, and that no mesh follows.
CONTROL_WORDS = frozenset("ik fk ctrl ctl control pole target mch org drv tweak vis wgt".split())
# Bones that a mesh may follow, but that are no joint of the body.
HELPER_WORDS = frozenset(
    "twist roll share helper end nub tip leaf top heel skirt coat cape cloth hair tail wing ear breast weapon 捩 "
    "thumb index middle ring pinky little finger".split()
)
_TOKEN = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[左右捩]|[^\x00-\x7f左右捩]+")
_PARTS: dict[str, set[str]] = {}
for _part, _words in WORDS.items():
    for _word in _words.split():
        _PARTS.setdefault(_word, set()).add(_part)


@dataclass(frozen=True)
class Hint:
    parts: frozenset[str]  # keys of WORDS that the bone may be
    side: str  # "l", "r" or ""
    control: bool
    helper: bool


def read_name(name: str) -> Hint:
    """Prefixes such as `mixamorig:`, `Bip01`, `CC_Base_`, `J_Bip_` and `DEF-` are words that mean nothing here."""
    tokens = [token.lower() for token in _TOKEN.findall(unicodedata.normalize("NFKC", name).rsplit(":", 1)[-1])]
    side = next((SIDE_WORDS[token] for token in reversed(tokens) if token in SIDE_WORDS), "")
    words = [token for token in tokens if token not in SIDE_WORDS]
    if not side:  # CMU's own files run the side into the word: lfemur
        for index, word in enumerate(words):
            if word[0] in "lr" and word not in _PARTS and word[1:] in _PARTS:
                side, words[index] = word[0], word[1:]
    phrases = [first + second for first, second in zip(words, words[1:], strict=False)] + words[::-1]
    phrase = next((phrase for phrase in phrases if phrase in _PARTS), "")
    parts = _PARTS.get(phrase, set())
    parts = parts - CENTRAL if side else (parts & CENTRAL or parts)
    helper = any(word in HELPER_WORDS and word not in phrase for word in words)
    return Hint(frozenset(() if helper else parts), side, not CONTROL_WORDS.isdisjoint(words), helper)
