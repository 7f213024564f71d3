"""spark-submit jobs/run_command.py COMMAND ...: any `cbtext` command."""

from cbtext_spark.cli import main

if __name__ == "__main__":
    main()
