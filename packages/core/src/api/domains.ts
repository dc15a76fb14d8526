/**
 * Whether a list of domains takes in a host name, or all that another such entry stands for. "*.example.com" is every
 * name below example.com, and not example.com itself.
 */
export function covers(domains: readonly string[], name: string): boolean {
  const wanted = name.toLowerCase();
  return domains
    .map((domain) => domain.toLowerCase())
    .some((domain) => (domain.startsWith("*.") ? wanted.endsWith(domain.slice(1)) : wanted === domain));
}
