import { local } from "sandport/local";
import { exercise } from "./exercise.js";

exercise(local({ home: process.env.APP_HOME }));
