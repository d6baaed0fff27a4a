"""Trials on a Dask cluster: `sending` runs beside the store, and `relay` and `host` on each worker."""
