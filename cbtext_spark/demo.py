"""A generated corpus with known topics and a known decline in tone."""

import csv
import datetime as dt
import random
from pathlib import Path

SUBJECTS = {
    "The outlook for inflation": "inflation price wage target expectation outlook forecast demand "
    "output energy employment rate horizon stance consumption spending projection quarter",
    "Supervising banks": "capital supervision buffer leverage regulation liquidity lender "
    "supervisor requirement asset institution resolution standard exposure insurer deposit rule",
    "The future of payments": "payment card cash settlement wallet merchant banknote transfer "
    "clearing transaction network coin provider infrastructure retail token user fee",
    "Climate and finance": "climate carbon emission transition green warming weather scenario "
    "renewable flood fossil glacier temperature ocean forest planet coal pollution",
}
POSITIVE_WORDS = [
    "strong",
    "improved",
    "stable",
    "favorable",
    "gains",
    "progress",
    "efficient",
    "successful",
]
NEGATIVE_WORDS = [
    "weak",
    "declined",
    "adverse",
    "losses",
    "crisis",
    "difficult",
    "deteriorated",
    "volatile",
]
BANKS = ("Bank of Arcadia", "Reserve Bank of Borealia")
FIRST_YEAR = 2016
YEAR_COUNT = 6
DOWNTURN = (dt.date(2020, 3, 1), dt.date(2021, 1, 1))
_SENTENCE_TEMPLATES = (
    "The {} of the {} and the {} has been {tone}, as has the {}.",
    "Our {} and {} were {tone} because of the {} in {}.",
    "With {} so {tone}, we should see to the {}, the {} and the {}.",
)
_STATEMENT_TEMPLATE = (
    "The Committee met today to review the state of the economy. Job gains have been {jobs}. "
    "Inflation is {inflation}. {outlook}The Committee decided to {action} the policy rate. "
    "It will watch the incoming data closely, and is prepared to adjust its instruments."
)
_SPEECH_SENTENCES = (
    (  # dovish
        "Inflation has fallen, which is a favorable development.",
        "Unemployment has risen, and the losses are severe.",
        "Demand is weak in most of the country.",
        "Wages could slow in the coming year.",
    ),
    (  # hawkish
        "Inflation has risen, and that is a serious problem.",
        "The labor market is strong, and its progress is good.",
        "Demand is robust in most of the country.",
        "Wages will accelerate in the coming year.",
    ),
)
_CLIMATE_SENTENCE = "Climate change matters to every lender."


def generate_speeches(seed: int = 0, per_month: int = 3) -> list[dict[str, str]]:
    rng = random.Random(seed)
    rows = []
    for bank in BANKS:
        for month in range(12 * YEAR_COUNT):
            for _ in range(per_month):
                day = dt.date(FIRST_YEAR + month // 12, month % 12 + 1, rng.randint(1, 28))
                title = rng.choice(list(SUBJECTS))
                positive_share = 0.25 if DOWNTURN[0] <= day < DOWNTURN[1] else 0.65
                text = " ".join(_generate_sentence(rng, title, positive_share) for _ in range(20))
                rows.append({"date": str(day), "bank": bank, "title": title, "text": text})
    return rows


def _generate_sentence(rng: random.Random, title: str, positive_share: float) -> str:
    subject = title if rng.random() < 0.95 else rng.choice(list(SUBJECTS))
    tone = rng.choice(POSITIVE_WORDS if rng.random() < positive_share else NEGATIVE_WORDS)
    return rng.choice(_SENTENCE_TEMPLATES).format(
        *rng.sample(SUBJECTS[subject].split(), 4), tone=tone
    )


def generate_meetings(seed: int = 0) -> list[dict[str, str]]:
    """Return quarterly statements and speeches: inflation rises in 2021, and Member C fears it most."""
    rng = random.Random(seed)
    rows = []
    for quarter in range(4 * YEAR_COUNT):
        day = dt.date(FIRST_YEAR + quarter // 4, quarter % 4 * 3 + 2, 15)
        is_inflationary = day.year == FIRST_YEAR + YEAR_COUNT - 1
        action = "raise" if quarter == 4 * YEAR_COUNT - 1 else "maintain"
        statement = _STATEMENT_TEMPLATE.format(
            jobs=rng.choice(["solid", "strong"]) if day.year != DOWNTURN[0].year else "weak",
            inflation="elevated" if is_inflationary else "low",
            outlook="These pressures are transitory. " * (is_inflationary and action != "raise"),
            action=action,
        )
        shared = {"date": str(day), "bank": BANKS[0]}
        rows.append(shared | {"kind": "statement", "speaker": "", "voter": "", "text": statement})
        for index, speaker in enumerate(("Member A", "Member B", "Member C")):
            hawkish_share = 0.15 + 0.2 * index + 0.35 * is_inflationary
            sentences = [
                rng.choice(_SPEECH_SENTENCES[rng.random() < hawkish_share]) for _ in range(30)
            ]
            text = " ".join(sentences + [_CLIMATE_SENTENCE] * rng.randint(0, quarter // 3))
            date = str(day.replace(day=2 + 12 * index))
            voter = "yes" if index else "no"
            speech = {"kind": "speech", "speaker": speaker, "voter": voter, "text": text}
            rows.append(shared | speech | {"date": date})
    return rows


def generate_rates(seed: int = 0) -> list[dict[str, str]]:
    """Return monthly policy rates that are mostly constant, and tend to fall during `DOWNTURN`."""
    rng = random.Random(seed)
    rows = []
    for bank in BANKS:
        rate = 4.0
        for month in range(12 * YEAR_COUNT):
            day = dt.date(FIRST_YEAR + month // 12, month % 12 + 1, 1)
            weights = (6, 3, 0.5) if DOWNTURN[0] < day <= DOWNTURN[1] else (1, 7, 2)
            rate += rng.choices((-0.25, 0, 0.25), weights)[0]
            rows.append({"bank": bank, "date": str(day), "rate": str(rate)})
    return rows


def write_csv(path: Path, rows: list[dict[str, str]]) -> Path:
    """Write `rows` to `path` unless it exists, and return `path`.

    An existing file may be the user's, and its modification time is part of the input fingerprint.
    """
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("w", newline="", encoding="utf-8") as file:
            writer = csv.DictWriter(file, list(rows[0]))
            writer.writeheader()
            writer.writerows(rows)
    return path


SETTINGS = {
    "topics.k": [3, 4, 5],
    "topics.alpha": [0.11],
    "topics.beta": [0.11],
    "topics.engine": "fanout",
}
