export * from "@sandport/adapters/ai-sdk";
