export * from "@sandport/core";
