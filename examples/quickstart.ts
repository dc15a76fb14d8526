import { local } from "sandport/local";

const box = await local().create();
try {
  await box.files.upload("examples/project", "project");

  for await (const event of box.stream("npm test && npm run report", { cwd: "project" })) {
    if (event.type === "end") console.log(`exit code: ${event.exitCode}`);
    else process[event.type].write(event.data);
  }

  const runaway = await box.run("sleep 600 & sleep 600 & wait", { timeoutMs: 1000 });
  console.log(runaway.status, runaway.cleanup); // timed-out { signals: [ 'SIGTERM' ], ended: 3, survivors: 0 }

  await box.files.download("project/report.json", "out/report.json");
} finally {
  await box.terminate();
}
