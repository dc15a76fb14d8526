// Builds dist, unless it was built from these very sources. npm runs this at every install and pack of the checkout,
// and twice for an install from a git URL.
import { execSync } from "node:child_process";
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fingerprint } from "./build/fingerprint.ts";
import { ROOT } from "./repository.ts";

// Every build starts by emptying dist, so the stamp cannot outlive the files that it vouches for.
const stamp = join(ROOT, "dist", `.built-from-${fingerprint()}`);
if (!existsSync(stamp)) {
  // npm pack --json needs standard output for itself.
  execSync("npm run -s build", { cwd: ROOT, stdio: ["ignore", process.stderr, process.stderr] });
  writeFileSync(stamp, "");
}
