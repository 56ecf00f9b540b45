"""Spreading work over a Dask cluster. No other package imports Dask."""
