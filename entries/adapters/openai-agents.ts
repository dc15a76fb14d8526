export * from "@sandport/adapters/openai-agents";
