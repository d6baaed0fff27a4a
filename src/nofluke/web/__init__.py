"""`nofluke view`: a local web app for browsing runs, labelling outputs and signing off.

Read `server.py` first. It only guards and routes requests: what the pages show, and what their buttons
do, belongs in `views/`. The pages' scripts are in `render/html/scripts/app/`.
"""
