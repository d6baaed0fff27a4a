"""Files that other tools write: Parquet, Inspect AI's logs, and the flat exports of Langfuse and LangSmith.

Each reader yields raw rows for `readers/rows.py`, under our field names where it knows what the tool means.
None imports the tool whose files it reads. Spans and trees of runs belong to `readers/traces/`.

Read `services.py` first, for how an export is recognised. `unread.py` lists the formats that are refused.
"""
