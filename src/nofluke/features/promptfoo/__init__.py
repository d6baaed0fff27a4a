"""`nofluke convert`: writes a promptfoo configuration as a suite.

A test that fails in promptfoo must not pass once converted. So a part with no exact equivalent is never
dropped or approximated: it raises `NotCarried`, and becomes a `todo` check, which cannot pass. The converter
runs none of the configuration's code. Python providers and assertions are called later, through a bridge
file that it writes from `bridge.py.txt`, and JavaScript through one that it writes from `scripts.cjs.txt`.

Read `convert.py` first.
"""
