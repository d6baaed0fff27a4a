"""The check that compares extracted data with the right answer, field by field.

It says which fields were missing, invented or wrong in one trial, and leaves the counting over a run to
`engine/report/field_results.py`. Read `same_fields.py` first, and then `comparison.py`.
"""
