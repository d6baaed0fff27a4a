"""Turns a stored run into a `Report`: the decision, and the figures and advice behind it.

A report is a function of what the store holds, so the same run gives the same report at its end, after a
resume and years later. Nothing here may load the suite, call a target or a judge, or draw the report; the
package `render` does the drawing. Two functions look at the live run as it ends, `find_idle_marks` and
`with_stored_gates`, and they put what they find into the run's ending for later reports to read.

Read `build.py` first, then `target_findings.py`. Each of the other files works out one part of the report.
"""
