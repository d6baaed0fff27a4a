"""Cloud platforms that serve models, where the address depends on a region and there is no fixed key.

Read `base.py` first. Each platform's own library finds and refreshes the credentials, and is imported only
when a suite names the platform. It never calls a model: our client does, so that every try is counted.
"""
