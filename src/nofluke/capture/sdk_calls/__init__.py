"""Sees the calls that a trial makes through the `openai` and `anthropic` SDKs, and frameworks built on them.

Read hooks.py first: it wraps the SDKs for as long as a run lasts. owners.py finds the trial that a call
belongs to. ../seen_call.py holds what was seen of it. Nothing here imports an SDK, changes a request or a
reply, or reads their content: targets/sdk_evidence.py does the reading.
"""
