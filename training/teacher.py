"""The teachers: fine-tuned encoders that read the same tokens as the student."""

from pathlib import Path

import torch
from torch import Tensor
from transformers import AutoModel, AutoTokenizer

from training import files

BASE_MODEL = "FacebookAI/roberta-base"
_TEACHER_COUNT = 3
_WRITTEN_REPEATS = 3
_MAX_PIECES = 4  # of one token


class Teacher(torch.nn.Module):
    def __init__(self, base_model: str, words: list[str]) -> None:
        super().__init__()
        tokenizer = AutoTokenizer.from_pretrained(base_model)
        spelled = [f" {word}" if word.isalnum() else word for word in words]
        pieces = tokenizer(spelled, add_special_tokens=False)["input_ids"]
        pieces[files.PADDING] = []
        self.padding = tokenizer.pad_token_id
        self.start = tokenizer.cls_token_id
        rows = [(ids + [self.padding] * _MAX_PIECES)[:_MAX_PIECES] for ids in pieces]
        self.pieces = torch.tensor(rows, device=files.DEVICE)
        self.encoder = AutoModel.from_pretrained(base_model, add_pooling_layer=False)
        self.head = torch.nn.Linear(self.encoder.config.hidden_size, 6)

    def forward(self, tokens: Tensor) -> Tensor:
        ids = self.pieces[tokens].flatten(1)
        ids = ids.gather(1, (ids == self.padding).byte().argsort(dim=1, stable=True))
        ids = torch.nn.functional.pad(ids[:, : tokens.shape[1] + 6], (1, 0), value=self.start)
        mask = ids != self.padding
        with torch.autocast(files.DEVICE, torch.bfloat16, enabled=files.DEVICE == "cuda"):
            states = self.encoder(ids, attention_mask=mask).last_hidden_state
        return self.head((states.float() * mask[..., None]).sum(1) / mask.sum(1, keepdim=True))


def select_training_rows(labelled: dict[str, Tensor], written_repeats: int) -> Tensor:
    repeats = labelled["is_training"] * (1 + (written_repeats - 1) * labelled["is_written"])
    return torch.repeat_interleave(repeats)


def train_teachers(directory: Path, base_model: str = BASE_MODEL) -> None:
    """Write `teacher-N.pt` for each of several seeds."""
    words = (directory / "vocabulary.txt").read_text().split("\n")
    labelled = files.read_rows(directory / "labelled.parquet")
    rows = select_training_rows(labelled, _WRITTEN_REPEATS)
    for seed in range(_TEACHER_COUNT):
        torch.manual_seed(seed)
        teacher = Teacher(base_model, words).to(files.DEVICE)
        files.train_network(
            teacher, labelled["tokens"][rows], labelled["targets"][rows], 4, 128, 6e-5
        )
        probabilities = files.to_probabilities(files.predict_logits(teacher, labelled["tokens"]))
        print("teacher", seed, files.score_validation(probabilities, labelled), flush=True)
        torch.save(teacher, directory / f"teacher-{seed}.pt")


def label_sentences(directory: Path, tokens: Tensor) -> Tensor:
    """Return the teachers' mean probabilities for `tokens`."""
    teachers = (torch.load(path, weights_only=False) for path in directory.glob("teacher-*.pt"))
    parts = [files.to_probabilities(files.predict_logits(teacher, tokens)) for teacher in teachers]
    return torch.stack(parts).mean(0)
