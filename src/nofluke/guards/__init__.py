"""Enforces, in production, a grant that `nofluke grant` wrote.

Read guard.py first. grant_file.py is the file's format, and budget.py counts what is spent. This code runs in
the user's own service, so it must import nothing above `core`, and must refuse a call when in doubt.

The folder's name is plural because `nofluke.guard` is the public function. Importing a subpackage called
`guard` would replace that attribute of `nofluke` with the subpackage.
"""
