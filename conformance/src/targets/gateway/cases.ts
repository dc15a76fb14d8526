// Group N with real traffic, for the runtimes that have sandport's own gateway.
import { randomBytes, X509Certificate } from "node:crypto";
import { once } from "node:events";
import type { IncomingMessage, RequestOptions } from "node:http";
import type { Socket } from "node:net";
import { buffer } from "node:stream/consumers";
import type { TLSSocket } from "node:tls";
import type { Capability, CreateOptions } from "@sandport/core";
import { BLOCKED, IMPOSTOR, type SmallInternet, startSmallInternet } from "@sandport/provider-local/small-internet";
import { expect } from "vitest";
import type { AnySandbox } from "../../suite/backend.ts";
import { type Case, pin } from "../../suite/case.ts";
import { expectBytes, sh } from "../../suite/checks.ts";
import type { Trial } from "../../suite/trial.ts";
import { answerTo, requestOver, type Visitor, visitorIn } from "./visitor.ts";

const [LISTED, API, UNLISTED] = ["listed.invalid", "api.invalid", "unlisted.invalid"];

interface Scene {
  readonly internet: SmallInternet;
  readonly box: AnySandbox;
  readonly visitor: Visitor;
  /** One request over TLS. */
  get(host: string, options?: RequestOptions): Promise<string>;
}

/** It sets this process's variables, so its case must run alone. */
async function behindProxy(t: Trial, options: CreateOptions<Capability>): Promise<Scene> {
  const internet = await startSmallInternet(await t.hostFolder());
  t.defer(() => internet.close());
  for (const [name, value] of Object.entries(internet.variables)) t.setEnv(name, value);
  const box = await t.provider().create(options);
  const visitor = await visitorIn(t, box);
  const get: Scene["get"] = async (host, more) => answerTo(requestOver(await visitor.secure(host), host, more).end());
  return { internet, box, visitor, get };
}

/** Whether the certificate is the server's own, and not the gateway's. */
function isFrom({ authority }: SmallInternet, socket: TLSSocket): boolean | undefined {
  return socket.getPeerX509Certificate()?.verify(new X509Certificate(authority).publicKey);
}

export const gatewayCases: readonly Case[] = [
  pin("N1", "only listed names are reached, however another is asked for", { alone: true }, async (t) => {
    const { internet, visitor, get } = await behindProxy(t, { egress: { domains: [LISTED, "*.wild.invalid"] } });
    const refusal = (host: string): string => `403 sandport: ${host} is not among this sandbox's domains.`;
    for (const host of [UNLISTED, "wild.invalid", `a.${LISTED}`, "192.0.2.7"]) {
      expect(await visitor.plain(`http://${host}/`), "a name that is not listed").toBe(refusal(host));
    }
    expect(await visitor.plain(`https://${UNLISTED}/`)).toBe(refusal(UNLISTED));
    await expect(visitor.tunnel(`${UNLISTED}:443`)).rejects.toThrow(refusal(UNLISTED));
    expect(await get(LISTED)).toBe(`200 this is ${LISTED}`);
    expect(await get("a.b.wild.invalid")).toBe("200 this is a.b.wild.invalid");
    expect(await visitor.plain(`http://${LISTED}/to/http://${UNLISTED}/`)).toBe(`302 http://${UNLISTED}/`);

    expect(await visitor.plain(`http://${LISTED}/`, { headers: { host: UNLISTED } })).toBe(`200 this is ${LISTED}`);
    const forged = requestOver(await visitor.tunnel(`${LISTED}:80`), UNLISTED).end();
    expect(await answerTo(forged), "a forged Host").toMatch(/^403 .*cannot ask for unlisted/);
    await expect(visitor.secure(LISTED, UNLISTED), "a forged server name").rejects.toThrow(/unrecognized name/);
    expect(new Set(internet.asked)).toEqual(new Set([LISTED, "a.b.wild.invalid"]));
  }),

  pin("N2", "a secret goes to its own domains, over verified TLS, and nowhere else", { alone: true }, async (t) => {
    const value = `${t.unique("value")}$&é`;
    const secrets = { TOKEN: { value, domains: [API, IMPOSTOR] } };
    const { internet, box, visitor, get } = await behindProxy(t, { egress: "allow", secrets });
    const placeholder = (await sh(box, 'echo "$TOKEN"')).trim();
    const basic = (password: string): string => `Basic ${Buffer.from(`git:${password}`).toString("base64")}`;
    const headers = { authorization: basic(placeholder), "x-api-key": `a ${placeholder}`, "user-agent": placeholder };

    await get(LISTED, { headers });
    await visitor.plain(`http://${API}/`, { headers });
    await answerTo(requestOver(await visitor.tunnel(`${API}:80`), API, { headers }).end());
    await visitor.plain(`https://${LISTED}/`, { headers });
    await get(API, { headers, method: "TRACE" });
    expect(internet.visits, "what went elsewhere").toMatchObject(Array(5).fill({ headers }));
    expect(await get(IMPOSTOR, { headers })).toMatch(/^502 .*impostor.invalid could not be verified/);
    expect(await get(API, { headers: { ...headers, host: LISTED } })).toMatch(/^403 /);
    expect(await visitor.plain(`https://${IMPOSTOR}/`, { headers })).toMatch(/^502 .*could not be verified/);
    expect(internet.visits).toHaveLength(5);
    const opened = await Promise.all([API, LISTED].map(async (host) => !isFrom(internet, await visitor.secure(host))));
    expect(opened, "TLS is opened for a secret's domain, and for no other").toEqual([true, false]);

    expect(await get(API, { headers, path: `/?${placeholder}` })).toBe(`200 this is ${API}`);
    const inBytes = Buffer.from(value).toString("latin1");
    expect(internet.visits.at(-1)).toMatchObject({
      secure: true,
      path: `/?${placeholder}`,
      headers: { authorization: basic(value), "x-api-key": `a ${inBytes}`, "user-agent": placeholder },
    });

    expect(await visitor.plain(`https://${API}/`, { headers }), "HTTPS with no CONNECT").toBe(`200 this is ${API}`);
    expect(internet.visits.at(-1)).toMatchObject({ secure: true, headers: { authorization: basic(value) } });

    // The answer begins before the request has ended, so neither is held back.
    const echo = requestOver(await visitor.secure(API), API, { method: "POST", path: "/echo" });
    echo.write(placeholder);
    const [answer] = (await once(echo, "response")) as [IncomingMessage];
    const bulk = randomBytes(200_000);
    echo.end(bulk);
    expectBytes(await buffer(answer), Buffer.concat([Buffer.from(placeholder), bulk]));

    const upgrade = { ...headers, connection: "Upgrade", upgrade: "websocket" };
    const opening = requestOver(await visitor.secure(API), API, { headers: upgrade }).end();
    const [, webSocket] = (await once(opening, "upgrade")) as [IncomingMessage, Socket];
    webSocket.write("!");
    expect(String(await once(webSocket, "data"))).toBe("!");
    expect(internet.visits.at(-1)?.headers.authorization).toBe(basic(value));
  }),

  pin("N1", "the gateway outlasts the sandbox's creator", async (t) => {
    const creator = t.child(LISTED, async (provider, listed, report: (made: { id: string; ref: string }) => void) => {
      const { id, ref } = await provider.create({ egress: { domains: [listed] } });
      report({ id, ref });
    });
    const { id, ref } = await creator.next();
    t.adopt(id);
    await creator.exited;
    const visitor = await visitorIn(t, t.provider().connect(ref));
    expect(await visitor.plain(`http://${UNLISTED}/`)).toMatch(/^403 sandport: /);
  }),

  pin("N3", "the host's proxy and its authority are used, and the host stays closed", { alone: true }, async (t) => {
    const egress = { domains: [LISTED, BLOCKED, "localhost", "127.0.0.1"] };
    const { internet, box, visitor } = await behindProxy(t, { egress });
    expect(isFrom(internet, await visitor.secure(LISTED)), "it is not opened").toBe(true);
    expect(await sh(box, 'cat "$SSL_CERT_FILE"')).toContain(internet.authority);
    expect(await sh(box, "env"), "the proxy's password").not.toContain("staff");

    await expect(visitor.tunnel(`${BLOCKED}:443`)).rejects.toThrow(/^502 .*own proxy answered 403 for blocked/);
    for (const host of ["localhost", "127.0.0.1"]) {
      await expect(visitor.tunnel(`${host}:9`)).rejects.toThrow(/^403 .*closed to sandboxes/);
    }
    expect(internet.asked).toEqual([LISTED, BLOCKED]);
  }),
];
