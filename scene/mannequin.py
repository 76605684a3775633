"""Scripts written for version 0.1 import the mannequin from here."""

from ..mannequin import Proportions, WalkStyle, add_mannequin

__all__ = ["Proportions", "WalkStyle", "add_mannequin"]
