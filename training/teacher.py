"""The teacher: a fine-tuned encoder that reads the same tokens as the student."""

from pathlib import Path

import torch
from torch import Tensor
from transformers import AutoModel, AutoTokenizer

from cbtext_spark.measures.compact.model import PADDING
from training import files

BASE_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
_WRITTEN_REPEATS = 4
_UNSIGNED_SHARE = 0.5  # of the sentences with no sign that are trained on, which saves time
_MAX_PIECES = 4  # of one token


class Teacher(torch.nn.Module):
    def __init__(self, base_model: str, words: list[str]) -> None:
        super().__init__()
        tokenizer = AutoTokenizer.from_pretrained(base_model)
        pieces = tokenizer(words, add_special_tokens=False)["input_ids"]
        pieces[PADDING] = []
        self.padding = tokenizer.pad_token_id
        self.start = tokenizer.cls_token_id
        rows = [(ids + [self.padding] * _MAX_PIECES)[:_MAX_PIECES] for ids in pieces]
        self.pieces = torch.tensor(rows, device=files.DEVICE)
        self.encoder = AutoModel.from_pretrained(base_model, add_pooling_layer=False)
        self.head = torch.nn.Linear(self.encoder.config.hidden_size, 6)

    def forward(self, tokens: Tensor) -> Tensor:
        ids = self.pieces[tokens].flatten(1)
        ids = ids.gather(1, (ids == self.padding).byte().argsort(dim=1, stable=True))
        ids = torch.nn.functional.pad(ids[:, : tokens.shape[1] + 3], (1, 0), value=self.start)
        mask = ids != self.padding
        with torch.autocast(files.DEVICE, torch.bfloat16, enabled=files.DEVICE == "cuda"):
            states = self.encoder(ids, attention_mask=mask).last_hidden_state
        return self.head((states.float() * mask[..., None]).sum(1) / mask.sum(1, keepdim=True))

    @torch.no_grad()
    def compute_word_vectors(self) -> Tensor:
        """Return the mean input embedding of each word's pieces."""
        mask = (self.pieces != self.padding)[..., None]
        vectors = self.encoder.get_input_embeddings()(self.pieces)
        return (vectors * mask).sum(1) / mask.sum(1).clamp(min=1)


def select_training_rows(labelled: dict[str, Tensor], written_repeats: int) -> Tensor:
    repeats = labelled["is_training"] * (1 + (written_repeats - 1) * labelled["is_written"])
    return torch.repeat_interleave(repeats)


def train_teacher(directory: Path, base_model: str = BASE_MODEL) -> None:
    """Write `teacher.pt`."""
    torch.manual_seed(0)
    words = (directory / "vocabulary.txt").read_text().split("\n")
    labelled = files.read_rows(directory / "labelled.parquet")
    rows = select_training_rows(labelled, _WRITTEN_REPEATS)
    is_kept = labelled["is_written"] | labelled["targets"][:, :2].any(1)
    passes = [
        rows[is_kept[rows] | (torch.rand(len(rows), device=files.DEVICE) < _UNSIGNED_SHARE)]
        for _ in range(2)
    ]
    teacher = Teacher(base_model, words).to(files.DEVICE)
    rows = torch.cat(passes)
    files.train_network(teacher, labelled["tokens"][rows], labelled["targets"][rows], 1, 48, 1.5e-4)
    torch.save(teacher, directory / "teacher.pt")
    print("teacher", files.score_validation(teacher, labelled), flush=True)


def load_teacher(directory: Path) -> Teacher:
    return torch.load(directory / "teacher.pt", weights_only=False)
