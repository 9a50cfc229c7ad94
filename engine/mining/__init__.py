"""The incremental rewriting miner."""
