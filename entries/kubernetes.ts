export * from "@sandport/provider-kubernetes";
