"""The `browser` target, which tests a feature as a person meets it, in Chromium.

Read target.py first. steps.py reads the suite's steps, tab.py does them on one trial's page, chromium.py
starts the browser, and app.py starts the user's app. visible.js works out the text that a person could read.
Playwright is an optional extra, so it must be imported only inside functions.
"""
