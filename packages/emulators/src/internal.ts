// For this repository's tests and chaos runs. Nothing here is published.
export { controlsOf, type EmulatorControls } from "./bridge/controls.ts";
export { FAULTS, type FaultPicker, seededFaults } from "./bridge/faults.ts";
