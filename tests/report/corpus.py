"""Banks whose data is uneven, as real banks' is."""

from itertools import cycle

from cbtext_spark import demo
from tests.support import FED, TRANSCRIPT

ATLANTA = "Federal Reserve Bank of Atlanta"
ECB = "European Central Bank"
ENGLAND = "Bank of England"
JAPAN = "Bank of Japan"
SPEAKER_COUNT = 35


def generate_documents():
    texts = (row["text"] for row in demo.generate_speeches(seed=7))
    stances = cycle(row["text"] for row in demo.generate_meetings(seed=1) if row["speaker"])
    statements = [row["text"] for row in demo.generate_meetings() if not row["speaker"]]
    rows = []

    def add_document(bank, date, kind="speech", text=None, speaker=""):
        text = text or f"{next(texts)} {next(stances)}"
        rows.append({"bank": bank, "date": date, "kind": kind, "speaker": speaker, "text": text})

    for index in range(3 * SPEAKER_COUNT):
        number = index % SPEAKER_COUNT
        speaker = f"Member Nr{'abcdef'[number // 6] * 4}{'uvwxyz'[number % 6] * 4}"
        add_document(
            FED, f"{2019 + index // 36}-{index % 12 + 1:02}-{index % 27 + 1:02}", speaker=speaker
        )
    add_document(FED, "2020-11-05", "statement", statements[-2])
    add_document(FED, "2021-03-17", "statement", statements[-1])
    for year, speech_count in ((2019, 10), (2020, 1)):
        for month in range(1, speech_count + 1):
            add_document(ECB, f"{year}-{month:02}-20")
        for month in range(1, 3 if speech_count > 1 else 10):
            add_document(ECB, f"{year}-{month:02}-10", "statement", statements[month])
    add_document(ECB, "2019-12-12", "press_conference", TRANSCRIPT, "Ida Okoro")
    discussion = "\n".join(next(texts) for _ in range(6))
    for date, decision in (("2021-11-04", statements[-2]), ("2021-12-16", statements[-1])):
        add_document(ENGLAND, date, "minutes", f"{decision}\n{discussion}")
    add_document(JAPAN, "2016-03-10")
    add_document(JAPAN, "2021-06-10")
    add_document(
        ATLANTA, "2021-06-10", text=f"{next(texts)} Machine learning will raise inflation."
    )
    return rows
