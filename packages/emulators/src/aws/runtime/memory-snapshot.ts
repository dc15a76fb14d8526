// Runs before the agent, in its process, and makes it look restored from a snapshot. It is embedded as a string.
import crypto from "node:crypto";
import fs from "node:fs";

// OpenSSL is not reseeded, so every machine draws the same values, for as long as it runs.
let draws = 0;
const randomBytes = (size: number): Buffer =>
  crypto.createHash("shake256", { outputLength: size }).update(String(draws++)).digest();
const randomUUID = (): string =>
  randomBytes(16)
    .toString("hex")
    .replace(/^(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
Object.assign(crypto, { randomBytes, randomUUID });

// The kernel is reseeded, but what the agent drew from it while starting is part of the snapshot.
const { openSync } = fs;
fs.openSync = (path, ...rest) => openSync(path === "/dev/urandom" ? "/dev/zero" : path, ...rest);
setImmediate(() => Object.assign(fs, { openSync }));
