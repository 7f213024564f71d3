"""Checks for optional dependencies, with their install commands."""

from importlib.util import find_spec

from cbtext_spark.errors import UserError

_MODULES = {
    "gensim": ("gensim",),
    "onnx": ("onnxruntime", "tokenizers"),
    "transformers": (
        "torch",
        "transformers",
        "sentence_transformers",
        "accelerate",
        "onnx",
        "onnxruntime",
    ),
    "annotate": ("openai",),
    "spacy": ("spacy",),
    "audio": ("torch", "transformers", "av"),
}


def is_extra_installed(extra: str) -> bool:
    return all(map(find_spec, _MODULES[extra]))


def format_install_hint(extra: str) -> str:
    # pip alone cannot build gensim.
    command = "scripts/install-gensim" if extra == "gensim" else f'pip install ".[{extra}]"'
    return f"In the checkout, with this environment active, run: {command}"


def require_extra(extra: str, purpose: str) -> None:
    """Raise `UserError` unless `extra` is installed; `purpose` goes into the message."""
    if not is_extra_installed(extra):
        raise UserError(f"The {extra} extra is needed for {purpose}. {format_install_hint(extra)}")
