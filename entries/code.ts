export * from "@sandport/code";
