export * from "@sandport/conformance";
