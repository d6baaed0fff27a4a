"""The traces that LangSmith and Langfuse export in their own formats.

Each run or observation becomes the span that the same tool would have written to OpenTelemetry, so that one
class in `conventions/` reads both. Exports that are flat tables are read as rows, and not here.
"""
