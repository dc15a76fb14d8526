import { aws } from "sandport/aws";
import { exercise } from "./exercise.js";

exercise(aws(JSON.parse(process.env.APP_OPTIONS)));
