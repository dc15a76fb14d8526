import { aws } from "sandport/aws";

const { connection, ref }: { connection: object; ref: string } = JSON.parse(process.argv[2] ?? "");
process.stdout.write((await aws(connection).connect(ref).run("echo hi")).stdout);
