export * from "@sandport/auto";
