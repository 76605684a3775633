"""A rig's bakes once they are made. Only `reducing` and `nla` import SciPy, so a panel may use the rest."""
