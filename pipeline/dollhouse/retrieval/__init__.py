"""Finding rooms in a run: its index, queries, similarity, and rescoring a detector's boxes."""
