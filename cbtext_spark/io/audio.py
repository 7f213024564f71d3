"""Transcription of recordings with Whisper."""

import io
import statistics
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cbtext_spark import extras
from cbtext_spark.io import limits

AUDIO_SUFFIXES = (".mp3", ".m4a", ".wav", ".flac", ".ogg", ".opus", ".mp4", ".webm")
DEFAULT_AUDIO_MODEL = "openai/whisper-small"
_SAMPLE_RATE = 16_000
_WINDOW_SAMPLES = 30 * _SAMPLE_RATE  # what Whisper hears at once
_MAX_LANGUAGE_WINDOWS = 9
# Whisper's long-form safeguards (Radford et al. 2022, section 4.5). A window that repeats itself
# or is improbable is decoded again at a higher temperature, and one without speech is skipped.
_DECODING_OPTIONS: dict[str, Any] = {
    "temperature": (0.0, 0.2, 0.4, 0.6, 0.8, 1.0),
    "compression_ratio_threshold": 1.35,
    "logprob_threshold": -1.0,
    "no_speech_threshold": 0.6,
    "condition_on_prev_tokens": False,
}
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
    import torch

    recognizer = _load_recognizer(model)
    options = dict(_DECODING_OPTIONS)
    if recognizer.model.generation_config.is_multilingual:
        options |= {"language": _detect_language(recognizer, samples), "task": "transcribe"}
    torch.manual_seed(0)  # a fallback samples, and the text decides the doc_id
    result = recognizer(samples, return_timestamps=True, generate_kwargs=options)
    return str(result["text"]).strip()


def _detect_language(recognizer: Any, samples: NDArray[np.float32]) -> str:
    """Return the commonest language token among windows that are spread over `samples`."""
    last_start = max(len(samples) - _WINDOW_SAMPLES, 0)
    window_count = min(1 + 2 * last_start // _WINDOW_SAMPLES, _MAX_LANGUAGE_WINDOWS)
    token_ids = []
    # From the end, which wins a tie: an opening is more often music or a greeting.
    for start in np.linspace(last_start, 0, window_count, dtype=int):
        window = samples[start : start + _WINDOW_SAMPLES]
        inputs = recognizer.feature_extractor(
            window, sampling_rate=_SAMPLE_RATE, return_tensors="pt"
        )
        features = inputs["input_features"].to(recognizer.model.device, recognizer.model.dtype)
        token_ids.append(int(recognizer.model.detect_language(features)[0]))
    return str(recognizer.tokenizer.convert_ids_to_tokens(statistics.mode(token_ids)))


def _decode_samples(content: bytes) -> NDArray[np.float32]:
    import av

    resampler = av.AudioResampler("flt", "mono", _SAMPLE_RATE)
    parts = []
    sample_count = 0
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
