"""What a trial sees the user's code do: its calls of tools and models, and what it opens and reaches.

Read trial_capture.py first. It holds the record of one trial, and says how running code finds that record.
marked_tools.py is `@nofluke.tool`, and watched_call.py follows one call of such a tool, with its planned
fault (faults.py) or its recording (recorded_calls.py). touches.py uses Python's audit events.
sdk_calls/ sees calls through the `openai` and `anthropic` SDKs.
user_code/ is what imports and calls that code, in threads and event loops apart from the run's own.

Production code imports this package through `@nofluke.tool`. So it must import nothing above `core`, and
outside a trial it must leave the user's functions to behave as they would without it. It only records:
targets/captured_evidence.py turns the record into evidence.
"""
