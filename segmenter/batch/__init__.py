"""Many extractions at once, on Dask distributed."""
