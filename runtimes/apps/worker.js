import { GoogleAuth } from "google-auth-library";
import { turn } from "./turn.js";

/** As docs/gcp.md has it, but that Google's token service is one on loopback. */
function keyOptions({ key, tokenUrl }) {
  const auth = new GoogleAuth({
    credentials: key,
    projectId: key.project_id,
    scopes: "https://www.googleapis.com/auth/cloud-platform",
    clientOptions: { transporterOptions: { fetchImplementation: (_, init) => fetch(tokenUrl, init) } },
  });
  return { auth, fetch };
}

export default {
  async fetch(request) {
    const input = await request.json();
    try {
      const options = { ...input.options, ...(input.cloud === "gcp" && keyOptions(input)) };
      return Response.json(await turn({ ...input, options }));
    } catch (error) {
      return new Response(`${error.stack}\n${error.cause?.stack}`, { status: 500 });
    }
  },
};
