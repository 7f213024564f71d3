"""Generated sentences whose stance is the product of their parts' signs.

They teach what real sentences seldom show: that ending, ruling out or regretting something reverses it.
Each table maps a sign to its alternatives, which are separated by `|`.
"""

import random
from collections.abc import Iterator

type Table = dict[int, str]

_ACTIONS: Table = {
    1: """raise rates|raise interest rates|increase the policy rate|hike|tighten|tighten policy|lift Bank Rate|
        withdraw stimulus|remove accommodation|taper our purchases|shrink the balance sheet|
        end asset purchases|keep policy restrictive|stop cutting rates|sell bonds""",
    -1: """cut rates|lower interest rates|reduce the policy rate|cut|ease|loosen policy|lower Bank Rate|
        add stimulus|provide more accommodation|step up our purchases|expand the balance sheet|
        end quantitative tightening|keep rates low|stop raising rates|dial back restraint""",
}
_POLICIES: Table = {
    1: """rate hikes|rate increases|further tightening|quantitative tightening|balance sheet runoff|tapering|
        monetary tightening|higher rates|policy normalization|bond sales|a restrictive stance|the hiking cycle""",
    -1: """rate cuts|rate reductions|further easing|quantitative easing|asset purchases|monetary stimulus|
        monetary easing|lower rates|negative rates|bond buying|an accommodative stance|the easing cycle""",
}
_INDICATORS: Table = {
    1: """inflation|core inflation|wage growth|demand|consumer spending|output|employment|hiring|investment|
        price pressure|credit growth|activity|the pace of growth|services inflation|business confidence""",
    -1: "unemployment|the jobless rate|slack|spare capacity|financial stress|the number of layoffs",
}
_MOVES: Table = {
    1: "risen|increased|climbed|picked up|surged|soared|jumped|edged up|grown|rebounded|moved higher",
    -1: "fallen|declined|dropped|eased|plunged|collapsed|slumped|edged down|shrunk|receded|moved lower",
}
_RISKS: Table = {
    1: "inflation|overheating|a wage-price spiral|persistent inflation|overshooting the target",
    -1: "deflation|recession|a hard landing|a downturn|undershooting the target|job losses",
}
_ACTION_FRAMES: Table = {
    1: """it is time to {}|we will {}|we are ready to {}|there is a strong case to {}|it is not too early to {}|
        we will not hesitate to {}|it would be a mistake not to {}|we cannot wait any longer to {}|
        there is room to {}|the committee will need to {}|it will soon be appropriate to {}|
        I see no reason not to {}|the time has come to {}|we must {}|it is no longer premature to {}""",
    -1: """it is too early to {}|we will not {}|we are in no hurry to {}|there is no case to {}|
        it is not the time to {}|it would be a mistake to {}|it would be premature to {}|we do not plan to {}|
        there is little room to {}|the committee will not need to {}|it is no longer appropriate to {}|
        I see no reason to {}|we are not ready to {}|it would be unwise to {}|we should resist calls to {}""",
}
_POLICY_FRAMES: Table = {
    1: """we are starting {}|we are stepping up {}|we are extending {}|we are resuming {}|I favour {}|
        the board voted for {}|we are not done with {}|the case for {} has strengthened|we will stick with {}|
        the outlook calls for {}|it is too soon to abandon {}|we have brought forward {}|
        we will not rule out {}|we are accelerating {}|most members supported {}""",
    -1: """we are ending {}|we are scaling back {}|we are pausing {}|we are phasing out {}|I oppose {}|
        the board voted against {}|we are done with {}|the case for {} has weakened|we will halt {}|
        the outlook does not justify {}|it is far too soon to talk about {}|we have postponed {}|
        we have ruled out {}|we are slowing {}|the need for {} has passed|
        it is much too early to be talking about {}|it is too early to be thinking about {}""",
}
_RISK_FRAMES: Table = {
    1: """the risk of {} has increased|the danger of {} is growing|fears of {} have mounted|
        the threat of {} has not gone away|the odds of {} have risen|I am more worried about {}""",
    -1: """the risk of {} has diminished|the danger of {} is fading|fears of {} have receded|
        the threat of {} has gone away|the odds of {} have fallen|I am less worried about {}""",
}
_MOVE_FRAMES: Table = {
    1: "{} has {}|{} has {} sharply|{} has {} further|{} has {} more than expected"
}
_LEVELS: Table = {
    1: "it is still too high|it remains well above target|it is still elevated|it is not low enough",
    -1: "it is still too low|it remains well below target|it is still subdued|it is not high enough",
}
_OPENINGS = (
    "|||||in my view, |at this stage, |on balance, |given the data, |since our last meeting, "
)


def generate_sentences(count: int) -> Iterator[tuple[str, int, bool]]:
    """Yield `count` sentences, each with its sign and whether it is about the future."""
    rng = random.Random(0)

    def choose_part(table: Table) -> tuple[str, int]:
        sign = rng.choice(list(table))
        return rng.choice(table[sign].split("|")).strip(), sign

    def fill_frame(frames: Table, *tables: Table) -> tuple[str, int]:
        text, sign = choose_part(frames)
        parts = [choose_part(table) for table in tables]
        for _, part_sign in parts:
            sign *= part_sign
        return text.format(*(part for part, _ in parts)), sign

    def write_concession() -> tuple[str, int]:
        level, sign = choose_part(_LEVELS)
        form = rng.choice(["inflation has {}, but {}", "although inflation has {}, {}"])
        return form.format(choose_part(_MOVES)[0], level), sign

    writers = [
        (lambda: fill_frame(_ACTION_FRAMES, _ACTIONS), True, 6),
        (lambda: fill_frame(_POLICY_FRAMES, _POLICIES), True, 6),
        (lambda: fill_frame(_RISK_FRAMES, _RISKS), True, 2),
        (lambda: fill_frame(_MOVE_FRAMES, _INDICATORS, _MOVES), False, 3),
        (write_concession, False, 1),
    ]
    for write, is_forward, _ in rng.choices(writers, [w[2] for w in writers], k=count):
        text, sign = write()
        yield f"{rng.choice(_OPENINGS.split('|'))}{text}.", sign, is_forward
