import { gcp } from "sandport/gcp";
import { exercise } from "./exercise.js";

const { token, ...options } = JSON.parse(process.env.APP_OPTIONS);
exercise(gcp({ ...options, auth: { getAccessToken: async () => token } }));
