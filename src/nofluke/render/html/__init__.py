"""The scripts and styles of the HTML report and of `nofluke view`, and the page that holds them.

The scripts are ES modules of small components. They draw the data that the package `views` prepares, and
write no figure of their own but counts and dates. They must never turn text into markup, nor load anything.

Read `page.py` first, then `scripts/lib/dom.js`, and then `scripts/run/page.js`, which lays out a run.
"""
