"""Looks after the store: `nofluke export`, `import`, `prune` and `migrate`.

This package chooses which runs a command acts on. It holds no SQL and no file format, which are both
in `store/`. Each file stands alone; `bundles.py` is the one to read first.
"""
