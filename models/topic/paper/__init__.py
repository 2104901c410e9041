"""Kim and Kim's features, single models and votes, and a stack that weighs such models."""
