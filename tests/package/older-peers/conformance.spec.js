import { conformance } from "sandport/conformance";
import { local } from "sandport/local";

conformance(local, { module: "sandport/local", only: ["C"] });
