import { writeFileSync } from "node:fs";
import { countWords } from "./count.js";

writeFileSync("report.json", `${JSON.stringify(countWords("Run once, and only once."))}\n`);
