"""Variants of sentences, with one word exchanged or a negation added, for the teacher to label.

Real sentences seldom differ in one word, so the student would learn subjects and not directions.
"""

import torch
from torch import Tensor

from training import files

# The words of one group can stand for each other in a sentence, often with the opposite sense.
_GROUPS = """
rise fall increase decrease decline ease tighten raise lower cut hike reduce slow accelerate recede
rose fell increased declined eased tightened slowed accelerated receded surged stalled weakened
risen fallen increased decreased strengthened weakened diminished intensified faded stalled
raised lowered reduced halved doubled extended ended postponed maintained dropped resumed
rising falling increasing declining easing tightening slowing accelerating fading building
raising lowering cutting hiking reducing ending expanding withdrawing loosening tapering
rises falls increases cuts hikes reductions declines
high low strong weak elevated subdued robust sluggish tight loose restrictive accommodative stable
higher lower stronger weaker faster slower tighter looser more less
above below near over under beyond
up down
upside downside upward downward
inflation unemployment employment growth deflation disinflation slack demand recession recovery
stimulus accommodation restraint tightening easing restriction support tapering
premature appropriate necessary unnecessary warranted unlikely likely wrong right early late
begin stop end start continue resume delay
for against
no some little clear further
"""
_AUXILIARIES = "is are was were will would should has have had could do does did can"


def exchange_words(tokens: Tensor, words: list[str]) -> Tensor:
    """Return a variant of each row of `tokens` that has a word of `_GROUPS`."""
    ids = {word: index for index, word in enumerate(words)}
    options = torch.zeros(len(words), 64, dtype=tokens.dtype)
    for line in _GROUPS.strip().splitlines():
        group = [ids[word] for word in line.split() if word in ids]
        for word in group:
            others = torch.tensor([other for other in group if other != word])
            options[word] = others[torch.arange(64) % len(others)]
    options = options.to(files.DEVICE)
    rows, positions = _choose_positions(options[tokens, 0] > 0)
    variants = tokens[rows]
    indices = torch.arange(len(rows), device=files.DEVICE)
    choices = torch.randint_like(rows, 64)
    variants[indices, positions] = options[variants[indices, positions], choices]
    return variants


def negate_sentences(tokens: Tensor, words: list[str]) -> Tensor:
    """Return each row of `tokens` that has an auxiliary verb, with "not" after one of them."""
    auxiliaries = torch.tensor(list(map(words.index, _AUXILIARIES.split())), device=files.DEVICE)
    rows, positions = _choose_positions(torch.isin(tokens, auxiliaries))
    columns = torch.arange(tokens.shape[1], device=files.DEVICE)
    variants = tokens[rows].gather(1, columns - (columns > positions[:, None]).long())
    return variants.masked_fill(columns == positions[:, None] + 1, words.index("not"))


def _choose_positions(is_candidate: Tensor) -> tuple[Tensor, Tensor]:
    """Return the rows that have a candidate, and the position of a random one in each."""
    rows = is_candidate.any(1).nonzero()[:, 0]
    priorities = torch.rand(len(rows), is_candidate.shape[1], device=files.DEVICE) + 1
    return rows, (priorities * is_candidate[rows]).argmax(1)
