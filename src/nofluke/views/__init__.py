"""The data behind the HTML report and `nofluke view`.

A view reads the store and gives plain data, which the scripts in `render/html` and `web` draw; its keys are
the names that those scripts use. Views decide nothing and make no markup. They must never hand a page the
text of a held-back case, since a page cannot count that as a look.

Read `run_view.py` first. `html_report.py` packs its data into one file, and `viewer.py` serves it on request.
"""
