// Turns values and exceptions into what frames carry.
import { inspect, types } from "node:util";

const REPR_METHODS = {
  "text/html": "_repr_html_",
  "text/markdown": "_repr_markdown_",
  "text/latex": "_repr_latex_",
  "image/svg+xml": "_repr_svg_",
  "image/png": "_repr_png_",
  "image/jpeg": "_repr_jpeg_",
  "application/json": "_repr_json_",
};

const OWN_FRAME = /\n +at .*(?:\[eval\]|node:(?:inspector|internal|events)|Promise \(<anonymous>).*?(?= \{$|$)/gm;
/** rewrite.ts moves columns. */
const COLUMN_IN_CELL = /(\bcell-\d+:\d+):\d+/g;

export function formsOf(value: unknown): Record<string, string> {
  const forms = {
    "text/plain": inspect(value, { depth: 4, maxStringLength: null }),
    ...Object.fromEntries(Object.entries(REPR_METHODS).map(([mime, method]) => [mime, ask(value, method)])),
    ...(ask(value, "_repr_mimebundle_") as object),
  };
  const given = Object.entries(forms).filter(([, data]) => data !== undefined && data !== null);
  return Object.fromEntries(given.map(([mime, data]) => [mime, asText(data)]));
}

function ask(value: unknown, method: string): unknown {
  try {
    // `in` passes over proxies that answer to every name.
    return method in Object(value) ? Object(value)[method]() : undefined;
  } catch (error) {
    console.error(`${method} failed: ${error}`);
    return undefined;
  }
}

function asText(data: unknown): string {
  if (data instanceof Uint8Array) return Buffer.from(data).toString("base64");
  return typeof data === "string" ? data : (JSON.stringify(data) ?? "");
}

export function describe(thrown: unknown): { name: string; message: string; traceback: string } {
  if (!types.isNativeError(thrown) && !(thrown instanceof Error)) {
    const message = typeof thrown === "string" ? thrown : inspect(thrown);
    return { name: "Error", message, traceback: `Uncaught ${inspect(thrown)}` };
  }
  // Node shows an error's cause and fields too.
  const traceback = inspect(thrown).replace(OWN_FRAME, "").replace(COLUMN_IN_CELL, "$1");
  return { name: String(thrown.name), message: String(thrown.message), traceback };
}
