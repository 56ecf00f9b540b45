"""What a worker does with one shard of a run. Nothing here knows of Dask."""
