import type { Case } from "../suite/case.ts";

/** The cases for every provider. */
export const cases: readonly Case[] = [];

/** Those that break the wire below the driver, and so need an emulator. */
export const emulatorCases: readonly Case[] = [];
