// The watchdog and the timer share one bundle with the drivers, which is given to a new Node on standard input.
import { Socket } from "node:net";
import { runTimer } from "../lifetime/timer-program.ts";
import { runWatchdog } from "../ownership/watchdog-program.ts";

const programs = { "sandport-watchdog": runWatchdog, "sandport-timer": runTimer };
const [role, settings = ""] = process.argv.slice(-2);

const lifeline = new Socket({ fd: 3 }).on("error", () => {});
programs[role as keyof typeof programs](JSON.parse(settings), lifeline);
lifeline.write("watching");
