"""The typed data behind the HTML report and `nofluke view`.

A view is a frozen dataclass with every sentence and figure already written, which the scripts in
`render/html` draw. `make generated` writes their types for those scripts. Views decide nothing and make no
markup. They must never hand a page the text of a held-back case, since a page cannot count that as a look.

Read `run/page.py` first. `html_report.py` packs it into one file, and `app/viewer.py` serves it on request.
"""
