"""The page of the HTML report, whose scripts and style `nofluke view` uses too.

The scripts draw, in the browser, the data that the package `views` prepares. They are joined into one script,
so they share one scope and have no imports. They must never turn text into markup, nor load anything.

Read `page.py` first, then `report.js`, which lays the page out, and `dom.js` for the helpers that it uses.
"""
