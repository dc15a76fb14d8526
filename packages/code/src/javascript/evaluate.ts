// V8's REPL mode, which only the inspector offers: top-level await, a last value, and `const` that can be declared again.
import { type Runtime, Session } from "node:inspector";

export type Outcome = { threw: boolean; value: unknown };

const session = new Session();
session.connect();

/** The inspector answers with handles. Calling this function through it gives back what one stands for. */
let received: unknown;
const receiver = handleOf((value: unknown) => {
  received = value;
});

function handleOf(value: unknown): string {
  let handle = "";
  Reflect.set(globalThis, "__receiver", value);
  session.post("Runtime.evaluate", { expression: "__receiver" }, (_, { result }) => {
    handle = result.objectId as string;
  });
  Reflect.deleteProperty(globalThis, "__receiver");
  return handle;
}

function valueBehind(handle: Runtime.RemoteObject): unknown {
  const functionDeclaration = "function (value) { this(value) }";
  session.post("Runtime.callFunctionOn", { objectId: receiver, functionDeclaration, arguments: [handle] });
  session.post("Runtime.releaseObjectGroup", { objectGroup: "cell" });
  return received;
}

/** Never settles if the cell is stopped. */
export function evaluate(code: string, name: string): Promise<Outcome> {
  const expression = `${code}\n//# sourceURL=${name}`;
  const request = { expression, replMode: true, awaitPromise: true, objectGroup: "cell" };
  return new Promise((resolve) => {
    session.post("Runtime.evaluate", request, (failure: Error | null, answer?: object) => {
      if (failure) return;
      const { result, exceptionDetails: details } = answer as Runtime.EvaluateReturnType;
      const value = valueBehind(details?.exception ?? result);
      // V8 gives the place of a syntax error here alone.
      if (
        details &&
        value instanceof SyntaxError &&
        !value.stack?.includes("at cell-") &&
        !value.stack?.includes("(cell-")
      )
        value.stack = `${value}\n    at ${name}:${details.lineNumber + 1}:${details.columnNumber + 1}`;
      resolve({ threw: details !== undefined, value });
    });
  });
}
