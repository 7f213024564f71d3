"""The `regress` stage: ordered probit of rate decisions on tone."""
