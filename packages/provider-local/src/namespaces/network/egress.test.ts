import { execFileSync } from "node:child_process";
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { afterAll, beforeAll, expect, it } from "vitest";
import { findProgram } from "../launch/host-programs.ts";
import { bundleCaller, type Caller, openFolder, startCaller } from "../testing/caller.ts";
import { describeUnless } from "../testing/host.ts";
import { missingFor } from "../testing/variants.ts";

const SERVER = `
const fs = require("node:fs");
const serve = (request, response) =>
  request.method === "POST"
    ? request.pipe(response)
    : fs.readFile("site" + request.url.split("?")[0], (error, body) => response.writeHead(error ? 404 : 200).end(body));
const tls = { key: fs.readFileSync("key.pem"), cert: fs.readFileSync("site/cert.pem") };
require("node:http").createServer(serve).listen(80, () =>
  require("node:https").createServer(tls, serve).listen(443, () => fs.writeFileSync(process.argv[2], "")));`;

/** A certificate, a page, an npm package, a Python wheel and a git repository. */
const SITE = `
mkdir site package wheel wheel/greet-1.dist-info; echo hello >site/page
openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out site/cert.pem \
  -subj /CN=far.test -addext subjectAltName=DNS:far.test
echo '{"name":"greet","version":"1.0.0"}' >package/package.json; echo 'module.exports = "from npm"' >package/index.js
tar -czf site/greet.tgz package
echo '{"name":"greet","dist-tags":{"latest":"1.0.0"},"versions":{"1.0.0":
  {"name":"greet","version":"1.0.0","dist":{"tarball":"https://far.test/greet.tgz"}}}}' >site/greet
(cd wheel; echo 'print("from pip")' >greet.py; : >greet-1.dist-info/RECORD
  printf 'Metadata-Version: 2.1\\nName: greet\\nVersion: 1\\n' >greet-1.dist-info/METADATA
  printf 'Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\n' >greet-1.dist-info/WHEEL
  python3 -m zipfile -c ../site/greet-1-py3-none-any.whl *)
git init -q package; git -C package add .; git -C package -c user.name=test -c user.email=test@far.test commit -qm first
git clone -q --bare package site/greet.git; git -C site/greet.git update-server-info`;

const lacking = ["ip", "curl", "git", "openssl", "pip3"].find((name) => !findProgram(name));

describeUnless(missingFor({}) ?? lacking, "egress", () => {
  const folder = openFolder();
  let caller: Caller;
  let open: string;
  const sh = async (script: string, ref = open) => (await caller.run(ref, script)).stdout.trim();

  beforeAll(async () => {
    execFileSync("sh", ["-ec", SITE], { cwd: folder, stdio: "pipe" });
    writeFileSync(join(folder, "server.cjs"), SERVER);
    const networks = fileURLToPath(new URL("../testing/two-networks.sh", import.meta.url));
    const runner = ["unshare", "-Urnm", "sh", networks, folder, process.execPath];
    caller = startCaller({ program: bundleCaller(folder), home: join(folder, "home"), runner });
    const mounts = [{ hostPath: join(folder, "site/cert.pem"), path: "/etc/far.pem" }];
    open = (await caller.create({ egress: "allow", mounts })).ref;
  });
  afterAll(async () => {
    await caller.close();
    rmSync(folder, { recursive: true });
  });

  it.concurrent("passes curl, over HTTP and TLS", async () => {
    expect(await sh("curl -sS http://far.test/page; curl -sS --cacert /etc/far.pem https://far.test/page")).toBe(
      "hello\nhello",
    );
    const echo = "head -c 5000000 /dev/urandom >big; curl -sS --data-binary @big http://far.test/ | cmp - big; echo $?";
    expect(await sh(echo)).toBe("0");
  });

  it.concurrent("passes npm install", async () => {
    const install = "npm install greet --registry https://far.test --cafile /etc/far.pem --no-audit --loglevel error";
    expect(await sh(`mkdir app; cd app; ${install} >/dev/null; node -p 'require("greet")'`)).toBe("from npm");
  });

  it.concurrent("passes pip install", async () => {
    const wheel = "https://far.test/greet-1-py3-none-any.whl";
    const install = `pip3 install -qq --no-index --cert /etc/far.pem --target python ${wheel}`;
    expect(await sh(`${install}; python3 python/greet.py`)).toBe("from pip");
  });

  it.concurrent("passes git clone", async () => {
    const clone = "git -c http.sslCAInfo=/etc/far.pem clone -q https://far.test/greet.git clone";
    expect(await sh(`${clone}; ls clone`)).toBe("index.js\npackage.json");
  });

  it.concurrent.each(["127.0.0.1", "localhost", "disguised.test", "0.0.0.0", "[::ffff:127.0.0.1]", "192.0.2.1"])(
    "keeps the host closed as %s",
    async (host) => {
      expect(await caller.fetchText(`http://${host}/page`)).toBe("hello\n");
      const curl = `curl -s --noproxy '' -o /dev/null http://${host}/page`;
      expect(await sh(`${curl} -w '%{http_code} '; ${curl} --proxytunnel -w '%{http_connect}'`)).toBe("403 403");
    },
  );

  it.concurrent("answers 502 for a server that is down, and has no way around the proxy", async () => {
    expect(await sh("curl -s http://far.test:81/")).toContain("ECONNREFUSED");
    expect(await sh("curl -s --noproxy '*' http://192.0.2.2/page; echo $?")).toBe("7");
  });

  it.concurrent("gives no proxy to a sandbox that has only ports", async () => {
    const { ref } = await caller.create({ ports: [8000] });
    const script = "curl -s -x 127.0.0.1:61080 http://far.test/page; echo $?; ls /run/sandport | grep -c egress";
    expect(await sh(script, ref)).toBe("7\n0");
  });
});
