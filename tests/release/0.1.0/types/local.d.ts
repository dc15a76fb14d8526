import { n as local, t as LocalOptions } from "./local-D0LzNvJB.js";
export { type LocalOptions, local };