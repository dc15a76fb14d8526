import { BaseSequencer, type TestSpecification } from "vitest/node";

/** Vitest goes by a file's size, and a column's file is four lines that take minutes. */
const SLOWEST_FIRST = [
  "targets/gcp.test",
  "targets/docker.test",
  "targets/aws.test",
  "conformance/",
  "adapters/test/",
  "/tests/",
];

function rank({ moduleId }: TestSpecification): number {
  const index = SLOWEST_FIRST.findIndex((part) => moduleId.includes(part));
  return index < 0 ? SLOWEST_FIRST.length : index;
}

/** Starts the long files first, so that the run does not end with one of them alone. */
export class SlowestFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]): Promise<TestSpecification[]> {
    return (await super.sort(files)).sort((a, b) => rank(a) - rank(b));
  }
}
