export * from "@sandport/core/driver";
