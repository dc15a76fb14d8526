import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Sandbox } from "sandport";
import { local } from "sandport/local";
import { type Contestant, Timing, takeTurns } from "../harness/measure.ts";
import { MB, versus } from "../harness/rows.ts";
import type { Scenario } from "../harness/scenario.ts";
import { missingDocker } from "../peers/dockerode.ts";

const SERVER = `
import http.server, ssl
class Zeros(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        for _ in range(int(self.path[1:])): self.wfile.write(bytes(1000000))
context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
context.load_cert_chain("cert.pem", "key.pem")
server = http.server.ThreadingHTTPServer(("", 443), Zeros)
server.socket = context.wrap_socket(server.socket, server_side=True)
server.serve_forever()`;

/** Prints the bytes that came, and the milliseconds that they took. */
const CLIENT = `
import ssl, sys, time, urllib.request
context = ssl.create_default_context()
context.load_verify_locations(cadata=sys.argv[2])
start, count, block = time.monotonic(), 0, bytearray(1 << 20)
answer = urllib.request.urlopen(sys.argv[1], context=context)
for size in iter(lambda: answer.readinto(block), 0): count += size
print(count, (time.monotonic() - start) * 1000)`;

/** Four fifths of the speed. */
const WITHIN = { within: 1.25 };

/** The server is a container on Docker's bridge, since no gateway connects to the host itself. */
export const download: Scenario = {
  name: "egress",
  table: "speed",
  missing: ({ images }) => missingDocker([images.bash]),
  async *run({ quick, home, scratch, images }) {
    const docker = local({ runtime: "docker", home, image: images.bash });
    await using server = await docker.create({ egress: "allow" });
    const address = (await server.run("grep $HOSTNAME /etc/hosts | cut -f1")).stdout.trim();
    const request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out cert.pem";
    const names = ["-subj", "/CN=bench", "-addext", `subjectAltName=IP:${address}`];
    execFileSync("openssl", [...request.split(" "), ...names], { cwd: scratch, stdio: "pipe" });
    for (const name of ["key.pem", "cert.pem"]) await server.files.upload(join(scratch, name), name);
    await (await server.start(["python3", "-c", SERVER])).waitFor({ port: 443 });

    const megabytes = quick ? 20 : 200;
    const certificate = readFileSync(join(scratch, "cert.pem"), "utf8");
    const downloadIn =
      (box: Sandbox): Contestant =>
      async () => {
        const { stdout, stderr } = await box.run([
          "python3",
          "-c",
          CLIENT,
          `https://${address}/${megabytes}`,
          certificate,
        ]);
        const [bytes, ms = Number.NaN] = stdout.split(" ").map(Number);
        assert.equal(bytes, megabytes * MB, stderr);
        return new Timing(ms);
      };

    for (const [runtime, provider] of Object.entries({
      namespaces: local({ runtime: "namespaces", home }),
      Docker: docker,
    })) {
      await using listed = await provider.create({ egress: { domains: [address] } });
      await using open = await provider.create({ egress: "allow" });
      const times = await takeTurns({ rounds: quick ? 1 : 5 }, { listed: downloadIn(listed), open: downloadIn(open) });
      const work = `${megabytes} MB over HTTPS from a listed domain, ${runtime}`;
      yield versus(work, times.listed, 'egress: "allow"', times.open, WITHIN);
    }
  },
};
