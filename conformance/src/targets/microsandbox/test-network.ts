// A small internet inside the machine of .ci/test-vm.sh, which has no network card. It still has no default route.
import { execFileSync } from "node:child_process";
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";

/**
 * The machine answers at all three, and only the first is one of its interfaces' addresses. microsandbox knows the
 * ranges for documentation as reserved, so the last is from AS112's, which any network may answer for itself.
 */
export const ADDRESSES = { host: "10.9.0.1", private: "10.9.1.1", public: "192.31.196.1" } as const;
export const WEB_PORT = 8000;

/** One A record for any name: that of ADDRESSES which its first label names, or else the public one. */
function dnsReply(query: Buffer): Buffer {
  const [HEADER, TYPE_A] = [12, 1];
  const question = query.subarray(HEADER, query.indexOf(0, HEADER) + 5);
  const label = question.toString("latin1", 1, 1 + question.readUInt8(0));
  const address = Object.entries(ADDRESSES).find(([name]) => name === label)?.[1] ?? ADDRESSES.public;
  const record = [0xc0, HEADER, 0, TYPE_A, 0, 1, 0, 0, 0, 60, 0, 4, ...address.split(".").map(Number)];
  const answers = question.readUInt16BE(question.length - 4) === TYPE_A ? [record] : [];
  const header = [...query.subarray(0, 2), 0x81, 0x80, 0, 1, 0, answers.length, 0, 0, 0, 0];
  return Buffer.from([...header, ...question, ...answers.flat()]);
}

export async function startTestNetwork(): Promise<void> {
  if (!process.env.TEST_VM_OUT) throw new Error("This changes the machine's network, so it runs only in test-vm.sh.");
  const commands = [
    "link set dummy0 up",
    `address add ${ADDRESSES.host}/24 dev dummy0`,
    `route add local ${ADDRESSES.private} dev lo`,
    `route add local ${ADDRESSES.public} dev lo`,
  ];
  execFileSync("ip", ["-batch", "-"], { input: commands.join("\n") });
  rmSync("/etc/resolv.conf", { force: true });
  writeFileSync("/etc/resolv.conf", `nameserver ${ADDRESSES.host}\n`);

  const dns = createSocket("udp4", (query, from) => dns.send(dnsReply(query), from.port, from.address));
  const web = createServer((_, response) => response.end("reached"));
  const servers = [dns.bind(53, ADDRESSES.host), web.listen(WEB_PORT)];
  await Promise.all(servers.map((server) => once(server, "listening")));
}
