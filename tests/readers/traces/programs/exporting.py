"""Providers whose exporters write OTLP JSON to files in the current folder."""

import json
from pathlib import Path

from google.protobuf.json_format import MessageToDict
from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.common._log_encoder import encode_logs
from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.sdk._logs import LoggerProvider
from opentelemetry.sdk._logs.export import InMemoryLogRecordExporter, SimpleLogRecordProcessor
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SpanExporter

EXPORTED = []


def append(name, batch):
    with Path(name).open("a", encoding="utf-8") as file:
        print(json.dumps(MessageToDict(batch), ensure_ascii=False), file=file)


class SpansToFile(SpanExporter):
    def export(self, spans):
        EXPORTED.extend(spans)
        append("traces.jsonl", encode_spans(spans))


class LogsToFile(InMemoryLogRecordExporter):
    def export(self, batch):
        append("logs.jsonl", encode_logs(batch))


def tracer_provider(*processors):
    provider = TracerProvider(resource=Resource({"service.version": "new"}))
    for processor in processors:
        provider.add_span_processor(processor)
    trace.set_tracer_provider(provider)
    return provider


def logger_provider():
    provider = LoggerProvider()
    provider.add_log_record_processor(SimpleLogRecordProcessor(LogsToFile()))
    return provider
