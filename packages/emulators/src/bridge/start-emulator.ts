import { once, setMaxListeners } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "@sandport/core/internal";
import { controlsKey, type EmulatorControls } from "./controls.ts";
import type { Emulator } from "./emulator.ts";
import type { LoggedRequest } from "./faults.ts";
import { FaultPlan } from "./faults.ts";
import { loadMsw } from "./load-msw.ts";
import type { Route, Service } from "./service.ts";
import { Strays } from "./strays.ts";
import { receive, reset, send, sendCut, sendGarbled } from "./wire.ts";

/** Serves msw handlers on a real socket, where a reset or an abort is what it would be on the way to a cloud. */
export async function startEmulator<Options>(
  service: Service<Options>,
  { latencyMs = 0 }: { latencyMs?: number | undefined } = {},
): Promise<Emulator<Options>> {
  const msw = await loadMsw();
  const routes = service.routes(msw);
  const faults = new FaultPlan(routes.map((route) => route.operation));
  const strays = new Strays();
  const requests: LoggedRequest[] = [];
  const closing = new AbortController();
  setMaxListeners(0, closing.signal);

  async function routeOf(request: Request): Promise<Route | undefined> {
    for (const route of routes) if (await route.handler.test({ request })) return route;
    return undefined;
  }

  async function answer(route: Route | undefined, request: Request): Promise<Response> {
    try {
      const response = route && (await msw.getResponse([route.handler], request));
      return response ?? new Response("The emulator has no such route.", { status: 501 });
    } catch (error) {
      return Response.json({ message: `The emulator failed: ${messageOf(error)}` }, { status: 500 });
    }
  }

  async function serve(incoming: IncomingMessage, outgoing: ServerResponse): Promise<void> {
    const caller = new AbortController();
    outgoing.once("close", () => outgoing.writableFinished || caller.abort());
    const copy = await receive(incoming, url);
    const request = copy(caller.signal);
    const route = await routeOf(request);
    const logged = { operation: route?.operation ?? "unknown", method: request.method, path: incoming.url ?? "/" };
    requests.push(logged);
    const fault = faults.take(logged);
    const deliverUnheard = async (): Promise<unknown> => (await answer(route, copy(closing.signal))).arrayBuffer();
    outgoing.once("close", strays.overtake());
    if (latencyMs > 0) await sleep(latencyMs, undefined, { signal: closing.signal });

    switch (fault) {
      case undefined:
        return send(await answer(route, request), outgoing);
      case "drop-request":
        return reset(outgoing);
      case "drop-reply":
        await deliverUnheard();
        return reset(outgoing);
      case "cut-reply":
        return sendCut(await answer(route, request), outgoing);
      case "garble-reply":
        return sendGarbled(await answer(route, request), outgoing);
      case "late-request":
        strays.hold(deliverUnheard);
        return reset(outgoing);
      case "duplicate-request":
        strays.run(deliverUnheard);
        return send(await answer(route, request), outgoing);
      case "hang":
        return;
      default:
        return send(service.refusal(fault, logged.operation), outgoing);
    }
  }

  // An idle connection stays open, so that the only resets are those that were asked for.
  const server = createServer({ keepAliveTimeout: 0, noDelay: true }, (incoming, outgoing) => {
    serve(incoming, outgoing).catch(() => reset(outgoing));
  });
  if (service.upgrade) server.on("upgrade", service.upgrade);
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;

  let closed: Promise<void> | undefined;
  async function shutDown(): Promise<void> {
    closing.abort();
    strays.discard();
    server.close().closeAllConnections();
    await service.close();
  }
  const close = (): Promise<void> => (closed ??= shutDown());

  const controls: EmulatorControls = {
    pickFaults: (picker) => {
      faults.picker = picker;
    },
    settle: () => strays.settle(),
  };
  const emulator: Emulator<Options> = {
    url,
    options: service.options(url),
    requests,
    inject: (fault, options) => faults.inject(fault, options),
    clearFaults: () => faults.clear(),
    sandboxIds: () => service.sandboxIds(),
    replace: (sandboxId) => service.replace(sandboxId),
    close,
    [Symbol.asyncDispose]: close,
  };
  return Object.assign(emulator, { [controlsKey]: controls });
}
