"""Loading of a Hugging Face model in PyTorch, as its own configuration describes it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from cbtext_spark import extras
from cbtext_spark.errors import UserError
from cbtext_spark.measures.pretrained.sources import ModelSource, build_load_error

CLASSIFIER = "SequenceClassification"
TAGGER = "TokenClassification"
ENCODER = ""
MASKED_WORDS = "MaskedLM"
_EXPORT_OPTIONS = {"attn_implementation": "eager", "dtype": "float32"}
_ENCODER_MODULES = {"Transformer", "Pooling", "Dense", "Normalize", "LayerNorm", "Dropout"}


class LoadedModel(NamedTuple):
    network: Any
    tokenizer: Any
    compute_output: Callable[[dict[str, Any]], Any]  # from input_ids and attention_mask
    metadata: dict[str, Any]


@contextmanager
def load_from_hub(source: ModelSource) -> Iterator[dict[str, Any]]:
    """Yield the options for `from_pretrained`, and turn its failures into `UserError`."""
    extras.require_extra("transformers", "pretrained models")
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        yield {"revision": source.revision, "trust_remote_code": False}
    except (OSError, ValueError) as error:
        raise build_load_error(source.name, error) from None


def load_model(source: ModelSource, head: str) -> LoadedModel:
    with load_from_hub(source) as options:
        if head == ENCODER:
            return _load_encoder(source.name, options)
        import transformers

        config = transformers.AutoConfig.from_pretrained(source.name, **options)
        _validate_config(source.name, config, head)
        loader = getattr(transformers, f"AutoModelFor{head}")
        network = loader.from_pretrained(source.name, **options, **_EXPORT_OPTIONS).eval()
        tokenizer = transformers.AutoTokenizer.from_pretrained(source.name, **options)
    metadata = {
        "labels": [label for _, label in sorted(config.id2label.items())],
        "max_tokens": min(tokenizer.model_max_length, 512),
    }
    return LoadedModel(network, tokenizer, lambda inputs: network(**inputs).logits, metadata)


def _validate_config(model: str, config: Any, head: str) -> None:
    # Another head would be initialized with random weights and still output labels.
    if not any(name.endswith(head) for name in config.architectures or [""]):
        architecture = (config.architectures or ["base"])[0]
        raise UserError(f"{model} is a {architecture} model; this needs one for {head}.")
    problem_type = "one-label" if config.num_labels == 1 else config.problem_type
    if head == CLASSIFIER and problem_type not in (None, "single_label_classification"):
        raise UserError(
            f"{model} is a {problem_type} model; this needs one that chooses one of several classes."
        )


def _load_encoder(model: str, options: dict[str, Any]) -> LoadedModel:
    from sentence_transformers import SentenceTransformer

    network = SentenceTransformer(model, device="cpu", model_kwargs=_EXPORT_OPTIONS, **options)
    if unsupported := {type(module).__name__ for module in network} - _ENCODER_MODULES:
        raise UserError(f"{model} has a {min(unsupported)} module, which is not supported.")

    def find_prompt(*names: str) -> str:
        prompts = map(network.prompts.get, (*names, network.default_prompt_name or ""))
        return next(filter(None, prompts), "")

    metadata = {
        "labels": [],
        "max_tokens": network.max_seq_length,
        "document_prompt": find_prompt("document", "passage", "corpus"),
        "query_prompt": find_prompt("query"),
    }
    pools_prompt = all(getattr(module, "include_prompt", True) for module in network)
    if not pools_prompt and (metadata["document_prompt"] or metadata["query_prompt"]):
        raise UserError(f"{model} sets include_prompt to false, which is not supported.")
    return LoadedModel(
        network.eval(),
        network.tokenizer,
        lambda inputs: network(inputs)["sentence_embedding"],
        metadata,
    )
