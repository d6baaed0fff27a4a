"""The small pieces that every page is made of: badges, texts and charts.

They know nothing of runs or of the store. Read `encoding.py` first, which says how a view reaches a script.
"""
