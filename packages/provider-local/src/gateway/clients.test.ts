// Real clients, against servers in a network of the test's own.
import { execFileSync, spawnSync } from "node:child_process";
import { rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { describeUnless } from "../../../../tests/support/requirements.ts";
import { buildFarSite, type FarSite } from "../../test/gateway/far-site.ts";
import { bundleCaller, type Caller, openFolder, startCaller } from "../../test/namespaces/caller.ts";
import { missingFor } from "../../test/namespaces/variants.ts";
import { PYTHON, TestEngine } from "../../test/test-engine.ts";
import { findProgram } from "../namespaces/launch/host-programs.ts";

const lacking =
  missingFor({}) ?? ["ip", "curl", "git", "openssl", "pip3", "perl", "pgrep"].find((name) => !findProgram(name));
const engine = new TestEngine();
const noEngine = await engine.missing();
const node22 = process.env.SANDPORT_TEST_NODE22;

/** For one group of tests: the site, and a caller in its network. */
function nearFarSite() {
  const scene = {} as FarSite & { folder: string; caller: Caller };
  beforeAll(() => {
    const folder = openFolder();
    const site = buildFarSite(folder);
    const options = { program: bundleCaller(folder), home: join(folder, "home"), spawn: { env: site.env } };
    Object.assign(scene, site, { folder, caller: startCaller({ ...options, runner: site.runner }) });
  });
  afterAll(async () => {
    await scene.caller.close();
    rmSync(scene.folder, { recursive: true });
  });
  const run = async (ref: string, script: string) => (await scene.caller.run(ref, script)).stdout.trim();
  const withSecret = () => ({
    egress: { domains: ["far.test", "other.test", "disguised.test"] },
    secrets: { TOKEN: { value: scene.token, domains: ["far.test"] } },
  });
  return { scene, run, withSecret };
}

const BEARER = 'curl -sS -H "Authorization: Bearer $TOKEN"';
const ECHO = (url: string) =>
  `head -c 5000000 /dev/urandom >big$$; curl -sS --data-binary @big$$ ${url} | cmp - big$$; echo $?`;
const PUSH = `git clone -q "https://git:$TOKEN@far.test/private/greet.git" pushed && cd pushed &&
  head -c 2000000 /dev/urandom >large && git add large && git -c user.name=a -c user.email=a@far.test commit -qm second &&
  git push -q origin HEAD:refs/heads/second; echo $?`;

const nodeAt = (path: string, program?: string) => (program ? [{ hostPath: dirname(dirname(program)), path }] : []);
const NODE_22 = nodeAt("/opt/node-22", node22);

/** `sh` runs a script in a sandbox that was made `withSecret`. */
function clientsWithSecret(scene: { folder: string }, sh: (script: string) => Promise<string>): void {
  it.concurrent("curl gets in with the secret, and only at its domain", async () => {
    const script = `${BEARER} https://far.test/private/page https://other.test/private/page http://far.test/private/page`;
    expect(await sh(script)).toBe("hello\nwho?who?");
    expect(await sh(ECHO("https://far.test/"))).toBe("0");
  });

  it.concurrent("git clones and pushes with Basic authentication", async () => {
    expect(await sh(PUSH)).toBe("0");
    const log = execFileSync("git", ["-C", join(scene.folder, "site/greet.git"), "log", "--format=%s", "second"]);
    expect(String(log)).toBe("second\nfirst\n");
  });

  it.concurrent("npm installs from a private registry", async () => {
    const settings = "echo '//far.test/private/:_authToken='$TOKEN >.npmrc";
    const install = "npm install greet --registry https://far.test/private/ --no-audit --loglevel error >/dev/null";
    const script = `mkdir app; cd app; echo {} >package.json; ${settings}; ${install}; node -p 'require("greet")'`;
    expect(await sh(script)).toBe("from npm");
  });

  it.concurrent("pip installs with a password", async () => {
    const wheel = "https://pip:$TOKEN@far.test/private/greet-1-py3-none-any.whl";
    const script = `pip3 install -qq --no-index --target python ${wheel}; python3 python/greet.py`;
    expect(await sh(script)).toBe("from pip");
  });

  describeUnless(node22 ? undefined : "Node 22, in SANDPORT_TEST_NODE22", "Node's fetch", () => {
    it.concurrent("gets in over TLS, and also tunnels plain HTTP", async () => {
      const script = `for (const url of ["https://far.test", "http://far.test"]) {
          const headers = { authorization: "Bearer " + process.env.TOKEN };
          console.log((await fetch(url + "/private/page", { headers })).status);
        }`;
      const node = "/opt/node-22/bin/node --no-warnings --input-type=module";
      expect(await sh(`${node} -e '${script}'`)).toBe("200\n401");
    });
  });
}

describeUnless(lacking, "on namespaces", () => {
  const { scene, run, withSecret } = nearFarSite();
  let caller: Caller;
  let open: string;
  let listed: string;
  const sh = (script: string, ref = open) => run(ref, script);

  beforeAll(async () => {
    caller = scene.caller;
    const made = [caller.create({ egress: "allow" }), caller.create({ ...withSecret(), mounts: NODE_22 })];
    [open, listed] = (await Promise.all(made)).map(({ ref }) => ref);
  });

  it.concurrent("passes curl, over HTTP and TLS", async () => {
    expect(await sh("curl -sS http://far.test/page; curl -sS https://far.test/page")).toBe("hello\nhello");
    expect(await sh(ECHO("http://far.test/"))).toBe("0");
  });

  it.concurrent("passes npm install", async () => {
    const install = "npm install greet --registry https://far.test --no-audit --loglevel error";
    expect(await sh(`mkdir app; cd app; ${install} >/dev/null; node -p 'require("greet")'`)).toBe("from npm");
  });

  it.concurrent("passes pip install", async () => {
    const wheel = "https://far.test/greet-1-py3-none-any.whl";
    const install = `pip3 install -qq --no-index --target python ${wheel}`;
    expect(await sh(`${install}; python3 python/greet.py`)).toBe("from pip");
  });

  it.concurrent("passes git clone", async () => {
    const clone = "git clone -q https://far.test/greet.git clone";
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

  it.concurrent("passes the very next command after one has killed everything", async () => {
    const { ref } = await caller.create({ egress: "allow" });
    for (let round = 0; round < 3; round++) {
      await caller.run(ref, "kill -9 -1").catch(() => {});
      expect(await sh("curl -sS http://far.test/page", ref)).toBe("hello");
    }
  });

  it.concurrent("passes nothing unless it was asked for", async () => {
    const { ref } = await caller.create({});
    const ways = ["http://far.test/page", "http://192.0.2.2/page", "-x 127.0.0.1:61080 http://far.test/page"];
    expect(await sh(ways.map((way) => `curl -s ${way}; echo $?`).join("\n"), ref)).toBe("6\n7\n7");
  });

  it.concurrent("gives no proxy to a sandbox that has only ports", async () => {
    const { ref } = await caller.create({ ports: [8000] });
    const script = "curl -s -x 127.0.0.1:61080 http://far.test/page; echo $?; ls /run/sandport | grep -c egress";
    expect(await sh(script, ref)).toBe("7\n0");
  });

  describe("with a list of domains and a secret", () => {
    clientsWithSecret(scene, (script) => sh(script, listed));

    it.concurrent("nothing else is reached: not by address, by a lookup, or by a name that is the host's", async () => {
      expect(await sh("curl -s http://192.0.2.2/page http://disguised.test/page", listed)).toMatch(
        /192.0.2.2 is not among this sandbox's domains.*\n.*disguised.test is the host/,
      );
      expect(await sh("curl -s --noproxy '*' http://far.test/page; echo $?", listed)).toBe("6");
    });

    it.concurrent("an offer of HTTP/2 is passed over, and a cut download is an error", async () => {
      expect(
        await sh("curl -sS --http2 -d sent http://far.test/; curl -sS -p --http2 -d ' too' http://far.test/", listed),
      ).toBe("sent too");
      expect(await sh("curl -s -o /dev/null http://far.test/cut || echo failed", listed)).toBe("failed");
    });

    it.concurrent("the value is in no file of the sandbox's, and in no process's arguments or variables", async () => {
      const inNetwork = execFileSync("pgrep", ["--ns", `${caller.pid}`, "--nslist", "net"], { encoding: "utf8" });
      const pids = inNetwork.trim().split("\n");
      expect(pids).toContain(`${caller.pid}`);
      const places = pids.map((pid) => `/proc/${pid}/cmdline /proc/${pid}/environ`).join(" ");
      const search = `grep -rlsF -D skip -f token home ${places} ./token`;
      expect(spawnSync("sh", ["-c", search], { cwd: scene.folder, encoding: "utf8" }).stdout).toBe("./token\n");
    });
  });
});

/** The host's programs take the place of the image's, which gives it curl, git and Perl. */
const HOST_PROGRAMS = { image: PYTHON, mounts: [{ hostPath: "/usr", path: "/usr" }] };

function gatewaysOf({ pid }: Caller): number[] {
  const found = spawnSync("pgrep", ["-P", `${pid}`, "-f", "^sandport-gateway"], { encoding: "utf8" });
  return found.stdout.match(/\d+/g)?.map(Number) ?? [];
}

for (const runtime of ["docker", "gvisor"] as const) {
  describeUnless(lacking ?? noEngine, `on ${runtime}, through Perl`, () => {
    const { scene, run, withSecret } = nearFarSite();
    let ref: string;

    beforeAll(async () => {
      await scene.caller.useDocker(runtime, engine.host);
      const mounts = [...HOST_PROGRAMS.mounts, ...nodeAt("/opt/node", process.execPath), ...NODE_22];
      const env = { PATH: "/usr/bin:/bin:/opt/node/bin" };
      ({ ref } = await scene.caller.create({ ...withSecret(), ...HOST_PROGRAMS, mounts, env, ports: [8000] }));
    });

    clientsWithSecret(scene, (script) => run(ref, script));

    it("egress and a port work after all was killed", async () => {
      await scene.caller.run(ref, "kill -9 -1").catch(() => {});
      expect(await run(ref, "curl -sS http://far.test/page")).toBe("hello");

      const server = "python3 -m http.server -b 127.0.0.1 8000 >/dev/null 2>&1 &";
      await run(ref, `echo inside >page; ${server} until curl -s 127.0.0.1:8000; do sleep 0.1; done`);
      expect(await scene.caller.fetchText(`${(await scene.caller.port(ref, 8000)).url}/page`)).toBe("inside\n");
    });
  });
}

describeUnless(lacking ?? noEngine, "on Docker", () => {
  const { scene, run, withSecret } = nearFarSite();
  beforeAll(() => scene.caller.useDocker("docker", engine.host));

  it.concurrent("an image with only Node does too", async () => {
    const { ref } = await scene.caller.create({ egress: { domains: ["far.test"] }, image: "sandport-test/node" });
    const script = `exec 3<>/dev/tcp/127.0.0.1/61080; printf 'GET http://far.test/page HTTP/1.0\\r\\n\\r\\n' >&3; cat <&3`;
    expect(await run(ref, script)).toMatch(/^HTTP\/1.1 200 .*\nhello$/s);
  });

  it("a sandbox's gateway ends with it, and one whose gateway has died has no network", async () => {
    const start = async () => {
      const before = gatewaysOf(scene.caller);
      const box = await scene.caller.create({ ...withSecret(), ...HOST_PROGRAMS });
      return {
        ...box,
        pid: gatewaysOf(scene.caller).find((pid) => !before.includes(pid)) ?? expect.fail("No gateway."),
      };
    };
    const ending = await start();
    await scene.caller.terminate(ending.id);
    await expect.poll(() => gatewaysOf(scene.caller), { timeout: 60_000 }).not.toContain(ending.pid);

    const { ref, pid } = await start();
    process.kill(pid, "SIGKILL");
    expect(await run(ref, "curl -s http://far.test/page || curl -s --noproxy '*' 192.0.2.2/page || echo closed")).toBe(
      "closed",
    );
  });

  it.concurrent("an image with no means is refused, saying what to install", async () => {
    const mounts = [{ hostPath: "/usr/bin/false", path: "/usr/bin/python3" }];
    await expect(scene.caller.create({ ...withSecret(), image: PYTHON, mounts })).rejects.toMatchObject({
      code: "UNSUPPORTED",
      message: expect.stringContaining("perl, python3, node or busybox's nc"),
    });
  });
});
