import { turn } from "./turn.js";

turn(JSON.parse(process.env.TURN)).then((reply) => console.log(JSON.stringify(reply)));
