"""Where runs are kept: an SQLite file or a PostgreSQL database, and bundles that carry runs between stores.

The store records what happened and decides nothing, so it knows no check, gate or target, only the records
of `core`. A run's rows are only ever added: a later row for the same thing takes the place of an earlier one
when it is read. Pruning is the one exception. No known secret may be written here, and whatever an earlier
release wrote must stay readable.

Read `tables.py` first for what is kept, then `store.py` for how the rest of the program reaches it.
"""
