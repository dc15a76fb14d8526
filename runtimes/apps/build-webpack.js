import webpack from "webpack";

// Minifying takes longer than all the rest, and is the only default that is changed.
const config = { mode: "production", target: "node", entry: "./script.js", optimization: { minimize: false } };
webpack({ ...config, output: { path: process.argv[2] } }, (error, stats) => {
  if (error) throw error;
  if (!stats.hasErrors() && !stats.hasWarnings()) return;
  console.error(stats.toString("errors-warnings"));
  process.exitCode = 1;
});
