export * from "@sandport/adapters/mastra";
