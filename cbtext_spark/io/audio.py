"""Transcription of recordings with Whisper."""

import io
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cbtext_spark import extras
from cbtext_spark.io import limits

AUDIO_SUFFIXES = (".mp3", ".m4a", ".wav", ".flac", ".ogg", ".opus", ".mp4", ".webm")
DEFAULT_AUDIO_MODEL = "openai/whisper-small"
_SAMPLE_RATE = 16_000
# Any other format may be a playlist, which would make FFmpeg open further files or URLs.
_FORMATS = "mp3,mov,wav,flac,ogg,matroska,aac"


def transcribe_audio(content: bytes, model: str) -> str:
    if not extras.is_extra_installed("audio"):
        hint = extras.format_install_hint("audio")
        raise limits.UnreadableError(
            "needs_audio", f"it is a recording, which needs the audio extra. {hint}"
        )
    samples = _decode_samples(content)
    if not samples.any():  # Whisper would invent a text
        raise limits.UnreadableError("empty", "it is a silent recording")
    return str(_load_recognizer(model)(samples, return_timestamps=True)["text"]).strip()


def _decode_samples(content: bytes) -> NDArray[np.float32]:
    import av

    resampler, parts, sample_count = av.AudioResampler("flt", "mono", _SAMPLE_RATE), [], 0
    with av.open(io.BytesIO(content), "r", options={"format_whitelist": _FORMATS}) as container:
        for frame in container.decode(audio=0):
            for resampled in resampler.resample(frame):
                parts.append(resampled.to_ndarray()[0])
                sample_count += resampled.samples
            if sample_count > limits.MAX_AUDIO_HOURS * 3600 * _SAMPLE_RATE:
                raise limits.build_size_error(f"it is over {limits.MAX_AUDIO_HOURS} hours long")
    return np.concatenate(parts, dtype=np.float32)


@lru_cache(maxsize=1)
def _load_recognizer(model: str) -> Any:
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        return transformers.pipeline("automatic-speech-recognition", model, trust_remote_code=False)
    except (OSError, ValueError) as error:
        reason = f"input.audio_model '{model}' cannot be loaded: {str(error).splitlines()[0][:200]}"
        raise limits.UnreadableError("needs_audio", reason) from None
