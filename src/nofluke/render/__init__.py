"""Draws a `Report` for the terminal, as Markdown, as JUnit XML, and (in `html`) as a page.

A renderer only puts into words what the report already holds: it decides nothing, and reads no store. Almost
any text in a report may have come from a model, so each renderer escapes all of it for its own medium.

Read `terminal.py` first. It and `markdown.py` are layouts of the same sentences, which come from
`outline.py`, `target_lines.py`, `judge_lines.py` and `comparison.py`.
"""
