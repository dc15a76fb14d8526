import { request } from "undici";

const { endpoint, token, name } = JSON.parse(process.argv[2] ?? "") as Record<string, string>;
const chunk = (mimeType: string, text: string): object => ({ mimeType, data: btoa(text) });
const inputs = [
  chunk("application/x.sandbox-request-uri", "/exec"),
  chunk("application/x.sandbox-request-port", "8080"),
  chunk("application/json", JSON.stringify({ command: "echo hi" })),
];
const { body } = await request(`${endpoint}/v1/${name}:execute`, {
  method: "POST",
  headers: { authorization: `Bearer ${token}`, "content-type": "application/json" },
  body: JSON.stringify({ inputs }),
});
const { outputs } = (await body.json()) as { outputs: [{ data: string }] };
process.stdout.write(JSON.parse(atob(outputs[0].data)).stdout);
