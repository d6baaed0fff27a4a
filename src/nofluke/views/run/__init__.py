"""The page of one run, which the HTML report and `nofluke view` share. It holds no trial's text.

Read `page.py` first. It puts together the sections, which each have a file, from a `ShownRun`.
"""
