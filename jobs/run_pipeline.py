"""spark-submit jobs/run_pipeline.py INPUT... --warehouse URI: the whole pipeline."""

import sys

from cbtext_spark.cli import main

if __name__ == "__main__":
    main(["run", *sys.argv[1:]])
