// Serves the folder "site" over HTTP and TLS. Below /private it wants the token, as a bearer's or as a password.
const { spawn } = require("node:child_process");
const fs = require("node:fs");

const token = fs.readFileSync("token", "utf8");

function isKnown({ headers: { authorization = "" } }) {
  const [scheme, credentials = ""] = authorization.split(" ");
  return (scheme === "Basic" ? atob(credentials).split(":")[1] : credentials) === token;
}

/** Enough of git's smart protocol to fetch and push. */
function serveGit(request, response, repository, service) {
  const isAdvertisement = request.method === "GET";
  response.writeHead(200, {
    "content-type": `application/x-git-${service}-${isAdvertisement ? "advertisement" : "result"}`,
  });
  const line = `# service=git-${service}\n`;
  if (isAdvertisement) response.write(`${(line.length + 4).toString(16).padStart(4, "0")}${line}0000`);
  const git = spawn("git", [service, "--stateless-rpc", ...(isAdvertisement ? ["--advertise-refs"] : []), repository]);
  request.pipe(git.stdin.on("error", () => {}));
  git.stdout.pipe(response);
}

function serve(request, response) {
  const path = request.url.split("?")[0].replace(/^\/private/, "");
  if (request.url.startsWith("/private/")) {
    if (!isKnown(request)) return response.writeHead(401, { "www-authenticate": "Basic realm=private" }).end("who?");
    const [, repository, service] = /^\/private\/(\w+\.git)\/.*git-(upload-pack|receive-pack)$/.exec(request.url) ?? [];
    if (service) return serveGit(request, response, `site/${repository}`, service);
  }
  if (request.method === "POST") return request.pipe(response);
  if (path === "/cut") return response.write("half", () => request.socket.resetAndDestroy());
  fs.readFile(`site${path}`, (error, body) => response.writeHead(error ? 404 : 200).end(body));
}

const tls = { key: fs.readFileSync("key.pem"), cert: fs.readFileSync("site/cert.pem") };
const http = require("node:http").createServer(serve);
const https = require("node:https").createServer(tls, serve);
http.listen(80, () => https.listen(443, () => fs.writeFileSync(process.argv[2], "")));
