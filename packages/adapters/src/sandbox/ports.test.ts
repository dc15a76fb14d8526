import { expect, test } from "vitest";
import { useLocalProvider } from "../../test/local-provider.ts";
import { Ports } from "./ports.ts";

const provider = useLocalProvider();

test("a call that is under way at the close opens no port", async () => {
  await using sandbox = await provider.create();
  const ports = new Ports(sandbox);
  const [address] = await Promise.allSettled([ports.addressOf(8123), ports.close()]);
  expect(address).toMatchObject({ status: "rejected", reason: { code: "ABORTED" } });
});
