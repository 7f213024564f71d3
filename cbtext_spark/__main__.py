from cbtext_spark.cli import main

main()
