import { local } from "sandport/local";

const domains = ["listed.invalid"];
const box = await local({ home: process.env.APP_HOME }).create({
  egress: { domains },
  secrets: { TOKEN: { value: "real", domains } },
});
try {
  const ask = `const { hostname, port } = new URL(process.env.http_proxy);
    require("http").get({ hostname, port, path: "http://unlisted.invalid/" }, (answer) => {
      console.log(process.env.TOKEN, answer.resume().statusCode);
    });`;
  process.stdout.write((await box.run(["node", "-e", ask], { env: { NODE_USE_ENV_PROXY: "0" } })).stdout);
} finally {
  await box.terminate();
}
