"""Checks on the documents behind an answer: which were retrieved, in what order, and which it cites.

They compare ids and metadata, and leave it to the `grounded` judge whether the documents support the answer.
Read `document_match.py` first, for how a suite names a document.
"""
