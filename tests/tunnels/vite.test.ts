// A real browser on this host shows a real Vite dev server in a sandbox, and follows an edit.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, readFileSync, realpathSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { startGcpCloud } from "@sandport/emulators/internal";
import { gcp } from "sandport/gcp";
import { local } from "sandport/local";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { until } from "../../conformance/src/suite/checks.ts";
import { ROOT } from "../../scripts/repository.ts";
import { describeUnless, missingProgram } from "../support/requirements.ts";

const MODULES = Array.from({ length: 100 }, (_, index) => index + 1);
/** Chromium drops its waiting requests when an interface of this host comes or goes, as other tests' containers do. */
const NETWORK_CHANGED = /"net_error":-21\b/;
const folder = mkdtempSync(join(tmpdir(), "sandport-"));
afterAll(() => rmSync(folder, { recursive: true, force: true, maxRetries: 10 }));

function machinesWithVite(options) {
  const machines = local({ runtime: "namespaces", home: join(folder, "home"), ...options });
  const mounts = [
    { hostPath: join(ROOT, "node_modules"), path: "/tools/node_modules" },
    { hostPath: realpathSync(process.execPath), path: "/tools/node" },
  ];
  return { ...machines, create: (options) => machines.create({ ...options, mounts }) };
}

const providers = {
  "local:namespaces": async (options) => machinesWithVite(options),
  async "gcp:shell"(options) {
    const { emulator } = await startGcpCloud({ runtime: "shell", backing: machinesWithVite() }, { refusedProbes: 0 });
    onTestFinished(() => emulator[Symbol.asyncDispose]());
    return gcp({ ...emulator.options, ...options });
  },
};

const title = (words) => `document.querySelector("h1").textContent = "${words}"; import.meta.hot.accept();`;

/** The page tells the test what it shows, with a number that a reload would change. */
const project = (reportsUrl) => ({
  "index.html": `<h1></h1><p></p>
    <script>
      const load = Math.random();
      const report = () => new URLSearchParams({ load, text: document.body.innerText.replace(/\\s+/g, " ") });
      new MutationObserver(() => fetch("${reportsUrl}/report?" + report(), { mode: "no-cors" }))
        .observe(document.body, { childList: true, subtree: true });
    </script>
    <script type="module" src="/main.js"></script>`,
  "main.js": `import "./title.js";
    ${MODULES.map((n) => `import m${n} from "./m${n}.js";`).join("\n")}
    const show = () => (document.querySelector("p").textContent = ${MODULES.map((n) => `m${n}`).join(" + ")});
    import.meta.hot.on("hello", show);
    import.meta.hot.send("hello");`,
  "title.js": title("Before"),
  // The sum shows only after a message has gone both ways over the WebSocket, so no edit can come too early.
  "vite.config.mjs": `export default {
    plugins: [{ name: "hello", configureServer: ({ ws }) => void ws.on("hello", (_, client) => client.send("hello")) }],
  };`,
  ...Object.fromEntries(MODULES.map((n) => [`m${n}.js`, `export default ${n};`])),
});

async function startReportServer() {
  const reports = [];
  const server = createServer(({ url }, response) => {
    if (url.startsWith("/report?")) reports.push(Object.fromEntries(new URLSearchParams(url.slice(8))));
    response.writeHead(204, { connection: "close" }).end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return { reports, url: `http://127.0.0.1:${server.address().port}` };
}

/** No name resolves, and all that is not for loopback goes to a proxy that passes nothing on. */
function openInChromium(url, proxy) {
  const profile = mkdtempSync(join(folder, "chromium-"));
  const log = join(profile, "net.json");
  const flags = [
    "--headless",
    "--no-sandbox",
    "--disable-gpu",
    "--disable-background-networking",
    "--disable-component-update",
    "--no-first-run",
    "--remote-debugging-pipe",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    `--proxy-server=${proxy}`,
    `--user-data-dir=${profile}`,
    `--log-net-log=${log}`,
  ];
  // It stays open for as long as its debugging pipe does.
  const browser = spawn("chromium", [...flags, url], { stdio: ["ignore", "ignore", "ignore", "pipe", "pipe"] });
  const exited = once(browser, "exit");
  const close = async () => {
    browser.kill();
    await exited;
  };
  onTestFinished(close);
  return { close, sawNetworkChange: () => existsSync(log) && NETWORK_CHANGED.test(readFileSync(log, "utf8")) };
}

describeUnless(process.platform === "linux" ? missingProgram("chromium") : "Linux", "Vite in Chromium", () => {
  test.for(Object.keys(providers))("reloads one module on %s", { timeout: 600_000 }, async (name, { annotate }) => {
    let requests = 0;
    const provider = await providers[name]({ onEvent: ({ type }) => type === "request" && requests++ });
    const { reports, url } = await startReportServer();
    const box = await provider.create({ files: project(url) });
    onTestFinished(() => box.terminate());
    const vite = await box.start(["/tools/node", "/tools/node_modules/vite/bin/vite.js"]);
    await vite.waitFor({ port: 5173, timeoutMs: 300_000 });
    await using preview = await box.forward(5173);

    /** False if the browser gave up on the page for a reason of its own. */
    async function followAnEdit() {
      reports.length = requests = 0;
      const browser = openInChromium(preview.url, url);
      await using _ = { [Symbol.asyncDispose]: browser.close };
      const shown = async (text) => {
        const find = () => reports.find((one) => one.text === text);
        await until(`the page shows "${text}"`, () => find() ?? browser.sawNetworkChange(), 200_000);
        return find();
      };
      const before = await shown("Before 5050");
      if (!before) return false;
      const pageRequests = requests;

      await box.files.write("title.js", title("After"));
      const after = await shown("After 5050");
      if (!after) {
        await box.files.write("title.js", title("Before"));
        return false;
      }
      await annotate(`The page took ${pageRequests} requests.`);
      expect(pageRequests, "fewer than a write and a read for each module").toBeLessThan(2 * MODULES.length);
      expect(after.load).toBe(before.load);
      return true;
    }
    await until("the host's network has kept still", followAnEdit, 400_000);
  });
});
