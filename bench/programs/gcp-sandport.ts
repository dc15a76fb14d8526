import { gcp } from "sandport/gcp";

const { endpoint, project, token, ref } = JSON.parse(process.argv[2] ?? "") as Record<string, string>;
const provider = gcp({ endpoint, project, auth: { getAccessToken: async () => token } });
process.stdout.write((await provider.connect(String(ref)).run("echo hi")).stdout);
