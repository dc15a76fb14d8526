import { turn } from "../../../turn.js";

export async function POST(request) {
  return Response.json(await turn(await request.json()));
}
