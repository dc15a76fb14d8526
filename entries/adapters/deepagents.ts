export * from "@sandport/adapters/deepagents";
