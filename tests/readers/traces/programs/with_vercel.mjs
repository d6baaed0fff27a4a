// Agents on the Vercel AI SDK, whose spans it writes. Its arguments are the question and the convention.
import { appendFileSync } from "node:fs";
import { JsonTraceSerializer } from "@opentelemetry/otlp-transformer";
import { NodeTracerProvider, SimpleSpanProcessor } from "@opentelemetry/sdk-trace-node";
import { z } from "zod";

const [question, convention] = process.argv.slice(2);
const toFile = {
  export(spans, done) {
    appendFileSync("traces.jsonl", Buffer.from(JsonTraceSerializer.serializeRequest(spans)) + "\n");
    done({ code: 0 });
  },
  async shutdown() {},
};
const provider = new NodeTracerProvider({ spanProcessors: [new SimpleSpanProcessor(toFile)] });
provider.register();

const ai = await import(convention === "6" ? "ai6" : "ai");
const { createOpenAI } = await import(convention === "6" ? "openai6" : "@ai-sdk/openai");
if (convention !== "6") {
  const integrations = await import("@ai-sdk/otel");
  ai.registerTelemetry(new integrations[convention]());
}

const openai = createOpenAI({ baseURL: `${process.env.MODEL_URL}/v1`, apiKey: "none" });
const refund = ai.tool({ inputSchema: z.object({ order: z.string() }), execute: async () => "paid" });
const request = {
  prompt: question,
  tools: { refund },
  stopWhen: ai.stepCountIs(3),
  experimental_telemetry: { isEnabled: true, recordOutputs: !process.env.NO_OUTPUTS },
};
await ai.generateText({ ...request, model: openai.responses("gpt-4o-mini") });
await ai.streamText({ ...request, model: openai.chat("gpt-4o-mini") }).consumeStream();
await provider.shutdown();
