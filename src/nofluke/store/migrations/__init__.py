"""The Alembic revisions that bring an older store up to the schema in `tables.py`.

`Database.open` decides when they run. A revision that has been released is never edited, and takes nothing
from the rest of nofluke, since it must do the same in every later release. Read the newest one first.
"""
