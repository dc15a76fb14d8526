import { BlockList, isIP, isIPv6 } from "node:net";
import { networkInterfaces } from "node:os";

const CLOSED_RANGES = [
  // The host itself.
  "0.0.0.0/8",
  "127.0.0.0/8",
  "::/96",
  // Link-local, where clouds hand out credentials, and the places where some do so instead.
  "169.254.0.0/16",
  "fe80::/10",
  "fd00:ec2::/32",
  "fd20:ce::254/128",
  "100.100.100.200/32",
  "168.63.129.16/32",
  // Multicast, broadcast and reserved.
  "224.0.0.0/3",
  "ff00::/8",
];

const familyOf = (address: string): "ipv4" | "ipv6" => (isIPv6(address) ? "ipv6" : "ipv4");

function listOf(ranges: readonly string[]): BlockList {
  const list = new BlockList();
  for (const range of ranges) {
    const [network = "", bits] = range.split("/");
    list.addSubnet(network, Number(bits), familyOf(network));
  }
  return list;
}

/** False for a name, and for a range that is none. */
export function isInRange(address: string, range: string): boolean {
  try {
    return isIP(address) > 0 && listOf([range]).check(address, familyOf(address));
  } catch {
    return false;
  }
}

function ownAddresses(): string[] {
  return Object.values(networkInterfaces()).flatMap((entries = []) => entries.map(({ address }) => address));
}

/** Whether a sandbox may connect to an IP address. An IPv4 address written as IPv6 counts as itself. */
export function isOpenToSandboxes(address: string, hostAddresses: readonly string[] = ownAddresses()): boolean {
  const closed = listOf(CLOSED_RANGES);
  for (const own of hostAddresses) closed.addAddress(own, familyOf(own));
  return !closed.check(address.replace(/%.*/, ""), familyOf(address));
}
