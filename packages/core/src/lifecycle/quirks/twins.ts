import { messageOf } from "../../api/sandbox-error.ts";
import { type AdaptedDriver, type Steps, wrap } from "../adapted-driver.ts";
import type { Backend } from "../backend.ts";
import { madeWith } from "../list.ts";
import { orphansOf } from "../orphans/orphans.ts";
import { discardAllBut } from "../send-create.ts";

/** For a backend that makes two sandboxes of a create that a proxy repeats. One good reply comes, so only a look shows it. */
export function withTwins(driver: AdaptedDriver, backend: Backend): AdaptedDriver {
  return wrap(driver, {
    // No sooner, since some backends list a sandbox only once it is made. An abort does not skip it.
    async afterCreate(id, token) {
      try {
        await discardAllBut(backend, madeWith(backend, token, await backend.find({ token }, undefined)), id);
      } catch (error) {
        backend.warn("create", id, `Could not check that this create made only one sandbox. ${messageOf(error)}`);
        orphansOf(backend).noteTwins(token, id);
      }
    },
  } satisfies Partial<Steps>);
}
