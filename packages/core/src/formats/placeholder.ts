/**
 * What commands see in place of a secret. A stored format: a restored sandbox's files may hold it, and work again once
 * the secret is given again. It needs no quoting in a shell or a URL, and no name's placeholder is part of another's.
 */
export function placeholderFor(name: string): string {
  return `sandport-${name}-placeholder`;
}
