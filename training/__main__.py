"""python -m training [DIRECTORY]: retrains the built-in sentence model, with its work in DIRECTORY."""

import shutil
import sys
from pathlib import Path

from cbtext_spark.measures.compact.model import MODEL_PATH
from training import corpus, student, teacher

directory = Path(sys.argv[1] if sys.argv[1:] else "training-files")
directory.mkdir(exist_ok=True)
corpus.write_sentences(directory)
corpus.write_generated_sentences(directory)
teacher.train_teacher(directory)
student.train_student(directory)
shutil.copy(directory / student.MODEL_NAME, MODEL_PATH)
