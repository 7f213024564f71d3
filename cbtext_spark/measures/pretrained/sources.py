"""The identity of a pretrained model: a directory's files, or a revision on the hub."""

from pathlib import Path
from typing import NamedTuple

from cbtext_spark.errors import UserError
from cbtext_spark.extras import is_extra_installed, require_extra
from cbtext_spark.hashing import compute_digest


class ModelSource(NamedTuple):
    name: str  # on the Hugging Face hub, or an absolute path
    revision: str | None = None  # the hub's commit

    def compute_weights_id(self, head: str) -> str:
        directory = Path(self.name)
        # The numbered directories hold the modules of a sentence-transformers model.
        patterns = ("*.*", "[0-9]_*/*", "ner/*")
        paths = [path for pattern in patterns for path in sorted(directory.glob(pattern))]
        files = [(path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in paths]
        return compute_digest(files or "@".join(filter(None, self)), head)


def require_runtime() -> None:
    """Raise unless a converted model can run; the message names the extra that also converts."""
    if not is_extra_installed("onnx"):
        require_extra("transformers", "pretrained models")


def resolve_source(model: str | Path) -> ModelSource:
    """Return the directory `model`, or the hub's current revision: offline, the cached one."""
    if (directory := Path(model).expanduser()).is_dir():
        return ModelSource(str(directory.resolve()))
    require_runtime()
    from huggingface_hub import hf_hub_download

    try:
        return ModelSource(str(model), Path(hf_hub_download(str(model), "config.json")).parent.name)
    except (OSError, ValueError) as error:
        raise build_load_error(str(model), error) from None


def build_load_error(model: str, error: Exception) -> UserError:
    return UserError(
        f"The model '{model}' is neither a directory nor available from the Hugging Face hub: "
        f"{str(error).strip().splitlines()[0][:200]}"
    )
