import { createHash, randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { gzipSync } from "node:zlib";
import { BUSYBOX, type TestEngine } from "@sandport/provider-local/test-engine";
import { Client } from "undici";

const digestOf = (bytes: Buffer): string => `sha256:${createHash("sha256").update(bytes).digest("hex")}`;

/** A registry on loopback that asks for `user:password`, and has the busybox image as the "latest" of any name. */
export async function startRegistry(engine: TestEngine, login: string): Promise<{ host: string; close(): void }> {
  const tar = await busyboxLayer(engine);
  const layer = gzipSync(tar, { level: 1 });
  const config = Buffer.from(
    JSON.stringify({
      architecture: process.arch === "x64" ? "amd64" : process.arch,
      os: "linux",
      config: { Env: ["PATH=/bin", "FROM=the registry"] },
      rootfs: { type: "layers", diff_ids: [digestOf(tar)] },
    }),
  );
  const describe = (type: string, bytes: Buffer): object => ({
    mediaType: `application/vnd.docker.${type}`,
    size: bytes.length,
    digest: digestOf(bytes),
  });
  const mediaType = "application/vnd.docker.distribution.manifest.v2+json";
  const manifest = Buffer.from(
    JSON.stringify({
      schemaVersion: 2,
      mediaType,
      config: describe("container.image.v1+json", config),
      layers: [describe("image.rootfs.diff.tar.gzip", layer)],
    }),
  );
  const served = new Map<string, Buffer>([layer, config, manifest].map((bytes) => [digestOf(bytes), bytes]));
  served.set("latest", manifest).set("", Buffer.from("{}"));

  const server = createServer(({ headers, url = "" }, response) => {
    const refuse = (status: number, code: string, message: string): void => {
      response.writeHead(status, { "content-type": "application/json", "www-authenticate": 'Basic realm="test"' });
      response.end(JSON.stringify({ errors: [{ code, message }] }));
    };
    if (headers.authorization !== `Basic ${btoa(login)}`) return refuse(401, "UNAUTHORIZED", "authentication required");
    const bytes = served.get(url.slice(url.lastIndexOf("/") + 1));
    if (!bytes) return refuse(404, "MANIFEST_UNKNOWN", "manifest unknown");
    const about = {
      "content-type": mediaType,
      "content-length": bytes.length,
      "docker-content-digest": digestOf(bytes),
    };
    response.writeHead(200, about).end(bytes);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    host: `127.0.0.1:${(server.address() as AddressInfo).port}`,
    close: () => server.close().closeAllConnections(),
  };
}

async function busyboxLayer(engine: TestEngine): Promise<Buffer> {
  const name = `sandport-layer-${randomUUID()}`;
  const client = new Client("http://docker", { socketPath: engine.host.replace("unix://", "") });
  await engine.ask("POST", "/containers/create", { query: { name }, body: { Image: BUSYBOX } });
  try {
    const { body } = await client.request({ method: "GET", path: `/containers/${name}/export` });
    return Buffer.from(await body.arrayBuffer());
  } finally {
    await Promise.all([client.close(), engine.ask("DELETE", `/containers/${name}`)]);
  }
}
