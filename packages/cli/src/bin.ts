#!/usr/bin/env node
import { main } from "./main.ts";

// Advice for those who build on the AWS SDK, which would otherwise be mixed into every command's stderr.
process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= "true";

void main(process.argv.slice(2)).then((exitCode) => {
  process.exitCode = exitCode;
});
