// Drives an interactive program as a person would: it asks, waits for the prompt, and answers.
import { local } from "sandport/local";

const box = await local().create();
try {
  const shell = await box.start(["sh", "-i"], { terminal: { cols: 100, rows: 30 } });
  await shell.write("printf 'Overwrite? '; read answer; echo \"You said $answer on a terminal of $(stty size)\"\n");
  await shell.waitFor({ log: /Overwrite\? $/ });
  await shell.write("yes\nexit\n");
  const { stdout } = await shell.wait();
  console.log(/You said yes.*/.exec(stdout)?.[0]);
} finally {
  await box.terminate();
}
