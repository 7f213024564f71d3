"""A document's kind, from a name or title, or from the words that it opens with."""

import re

_KINDS = {
    "press_conference": r"pres+[ _-]?conf",
    "minutes": r"minutes|account of the monetary policy|^meeting of the .*committee|ecb.accounts"
    r"|report .*discussions",
    "speech": r"speech|remarks|lecture|testimony",
    "statement": r"statement|(?:policy|rate).decision|^decisions?\b",
}
_HEADING_CHARACTERS = 1000  # a letterhead may come first
_MINUTES = re.compile(
    r"(?i)\bminutes (?:of|for|\W*\d)|meeting minutes|monetary policy summary|\bin attendance\b"
    r"|summary of (?:the )?(?:opinions|discussions?|deliberations|monetary policy committee meeting)"
    r"|(?:account|record|highlights) of (?:the )?(?:[\w’']+ ){0,3}(?:meeting|policy actions)"
    r"|report (?:to the public )?on .{0,40}discussions|\bpresent:|members present|meeting date:"
    r"|\(Governor and Chair|review of financial, economic and monetary developments"
)
_STATEMENT = re.compile(
    r"(?i)monetary policy (?:assessment|statement|decision|committee[’']s decision)|communiqu[eé]"
    r"|information (?:from (?:the|a) meeting|received since)|monetary program|meeting today|today[’']s meeting"
    r"|\b(?:decided|voted|announced|approved|agreed|decision),?(?: \S+){0,4} (?:to|that|on)\b"
    r".{0,200}?\brates?\b"
    r"|\b(?:keeps|holds|leaves|maintains|raises|increases|cuts|lowers|reduces)\b.{0,50}\brates?\b"
    r"|\btoday (?:held|maintained|raised|increased|lowered|reduced)\b"
    r"|(?:its|since the (?:previous|last)|outcome of the) (?:\w+ ){0,3}meeting"
)
_PERSONAL = re.compile(
    r"\bI (?:am|have|would|will|shall|want)|I[’']m|[Tt]hank you|Ladies|pleasure"
    r"|(?i:speech|remarks|address|lecture) by "
)


def infer_kind(*hints: str) -> str | None:
    for hint in hints:
        for kind, pattern in _KINDS.items():
            if re.search(pattern, hint, re.I):
                return kind
    return None


def infer_kind_from_opening(opening: str) -> str | None:
    """Return `minutes` or `statement` if `opening` has such a title, or announces a decision."""
    heading = " ".join(opening.split())[:_HEADING_CHARACTERS]
    if _PERSONAL.search(heading):
        return None
    if _MINUTES.search(heading) and "ommuniqu" not in heading[:100]:
        return "minutes"
    return "statement" if _STATEMENT.search(heading) else None
