export * from "@sandport/emulators";
