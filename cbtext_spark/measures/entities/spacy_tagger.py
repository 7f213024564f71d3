"""Named entities by a spaCy pipeline."""

import json
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path

from cbtext_spark.measures.pretrained.onnx_model import METADATA_FILE

CONFIG_FILE = "config.cfg"


def find_spacy_pipeline(model: str | Path) -> Path | None:
    """Return the directory of `model`, if it is a spaCy pipeline's directory or package."""
    directory = Path(model).expanduser()
    if not directory.is_dir() and str(model).isidentifier() and (spec := find_spec(str(model))):
        directory = Path(spec.origin or "").parent
    configs = [*directory.glob(CONFIG_FILE), *directory.glob(f"{directory.name}-*/{CONFIG_FILE}")]
    return configs[0].parent.resolve() if configs else None


def save_entity_components(source: Path, directory: Path) -> None:
    """Save the pipeline at `source` with only the components that its entities depend on."""
    import spacy

    pipeline = spacy.load(source)
    names = [n for n in pipeline.pipe_names if "doc.ents" in pipeline.get_pipe_meta(n).assigns]
    labels = [label for name in names for label in pipeline.pipe_labels.get(name, [])]
    for name, component in pipeline.pipeline:
        if name not in names and not {*getattr(component, "listening_components", ())} & {*names}:
            pipeline.disable_pipe(name)
    pipeline.to_disk(directory)
    (directory / METADATA_FILE).write_text(json.dumps({"labels": labels}))


class SpacyTagger:
    def __init__(self, directory: Path) -> None:
        import spacy

        self._pipeline = spacy.load(directory)

    def tag_words(self, sentences: list[str]) -> list[list[tuple[int, int, str]]]:
        """Return each entity's offsets and label, as `OnnxModel.tag_words` does for a word."""
        limit = self._pipeline.max_length
        documents = self._pipeline.pipe((text[:limit] for text in sentences), batch_size=256)
        return [[(e.start_char, e.end_char, f"U-{e.label_}") for e in d.ents] for d in documents]


@lru_cache(maxsize=1)
def load_spacy_tagger(directory: Path) -> SpacyTagger:
    return SpacyTagger(directory)
