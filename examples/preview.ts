// Starts a web server in a sandbox, checks it as an agent would, and gives a URL that a browser on this host can open.
import { local } from "sandport/local";

const server = `require("node:http")
  .createServer((request, response) => response.end("<h1>Hello</h1>"))
  .listen(3000, "localhost");`;

const box = await local().create({
  files: { "server.cjs": server },
  workload: { command: "node server.cjs", waitFor: { port: 3000 } },
});
try {
  const response = await box.fetch(3000, "/");
  console.log(`fetch: ${response.status} ${await response.text()}`);

  const preview = await box.forward(3000);
  console.log(`${preview.url}: ${await (await fetch(preview.url)).text()}`);
  await preview.close();
} finally {
  await box.terminate();
}
