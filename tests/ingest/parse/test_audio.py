import json
import re
import subprocess
import wave
from difflib import SequenceMatcher

import numpy as np
import pytest

from cbtext_spark import extras
from cbtext_spark.io import limits
from cbtext_spark.io.audio import transcribe_audio
from tests.support import find_program, open_project, read_table

PARAGRAPH = """Good afternoon. The committee decided today to leave interest rates unchanged. Inflation
has eased over the past year, but it remains above our target. The labor market is strong, and wages
are rising faster than prices. Banks have plenty of capital, although lending to small firms has
slowed. Higher energy costs could weigh on household spending during the winter. We will watch the
incoming data closely, and we are prepared to act if the outlook changes. Thank you for your
attention. I look forward to your questions about the economy and about our decision."""


def write_silence(path):
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, 8000, 0, "NONE", ""))
        file.writeframes(bytes(16_000))
    return path


@pytest.mark.slow
def test_a_recording_of_over_thirty_seconds_is_transcribed(spark, tmp_path):
    pytest.importorskip("av", reason="needs the audio extra")
    transformers = pytest.importorskip("transformers", reason="needs the audio extra")
    path = tmp_path / "2021-05-03.wav"
    subprocess.run(
        [find_program("flite"), "-voice", "rms", "-t", PARAGRAPH, "-o", path], check=True
    )
    with wave.open(str(path)) as file:
        assert file.getnframes() > 30 * file.getframerate()
    (tmp_path / "2020-01-01.txt").write_text("We expect that prices will settle this year.")
    settings = {"input.audio_model": str(model := tmp_path / ".model"), "input.bank": "BoE"}
    project = open_project(tmp_path / "warehouse", settings)
    project.ingest(tmp_path)
    assert read_table(tmp_path / "warehouse", "rejections")["cause"].tolist() == ["needs_audio"]
    transformers.pipeline("automatic-speech-recognition", "openai/whisper-tiny").save_pretrained(
        model
    )
    project.ingest(tmp_path)
    [row] = (
        read_table(tmp_path / "warehouse", "documents").dropna(subset="user_columns").itertuples()
    )
    expected, actual = (re.findall(r"\w+", text.lower()) for text in (PARAGRAPH, row.clean_text))
    matches = SequenceMatcher(None, expected, actual, autojunk=False).get_matching_blocks()
    assert sum(match.size for match in matches) >= 0.85 * max(len(expected), len(actual))
    assert json.loads(row.user_columns) == {"transcribed_by": str(model)}
    assert str(row.date) == "2021-05-03"


@pytest.mark.integration
@pytest.mark.slow
def test_an_opening_without_english_speech_does_not_decide_the_transcript(tmp_path):
    pytest.importorskip("av", reason="needs the audio extra")
    path = tmp_path / "a.wav"
    subprocess.run(
        [find_program("flite"), "-voice", "rms", "-t", PARAGRAPH, "-o", path], check=True
    )
    with wave.open(str(path)) as file:
        parameters = file.getparams()
        speech = file.readframes(file.getnframes())
    notes = (
        np.random.default_rng(0).choice([262, 330, 392, 523], 60).repeat(parameters.framerate // 2)
    )
    music = 6000 * np.sin(2 * np.pi * np.cumsum(notes) / parameters.framerate)
    with wave.open(str(path), "wb") as file:
        file.setparams(parameters)
        file.writeframes(music.astype("<i2").tobytes() + speech)
    text = transcribe_audio(path.read_bytes(), "openai/whisper-tiny")
    assert "labor market is strong" in text
    assert len(text) < 1.3 * len(PARAGRAPH)


@pytest.mark.integration
def test_unusable_recordings_are_rejected(ingest, tmp_path, monkeypatch):
    pytest.importorskip("av", reason="needs the audio extra")
    silence = write_silence(tmp_path / "a.wav")
    (playlist := tmp_path / "b.mp3").write_text("ffconcat version 1.0\nfile a.wav\n")
    monkeypatch.chdir(tmp_path)
    assert [record["cause"] for record in ingest(silence, playlist)] == ["empty", "unreadable"]
    monkeypatch.setattr(limits, "MAX_AUDIO_HOURS", 0)
    assert ingest(silence)[0]["cause"] == "too_large"


def test_without_the_extra_the_rejection_gives_the_install_command(ingest, tmp_path, monkeypatch):
    monkeypatch.setattr(extras, "find_spec", lambda _: None)
    [record] = ingest(write_silence(tmp_path / "a.wav"))
    assert record["cause"] == "needs_audio"
    assert 'pip install ".[audio]"' in record["reason"]
