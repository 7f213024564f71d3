"""The wording of a rate decision."""

_NAMES: dict[object, str] = {1: "a rise", 0: "a hold", -1: "a cut"}


def describe_decisions(decision: int | None, previous: int | None) -> str:
    """Return a sentence on two values of the measure `decision`, either of which may be missing."""
    names = (_NAMES.get(sign, "none") for sign in (decision, previous))
    return "Rate decision: {}; before, {}.".format(*names)
