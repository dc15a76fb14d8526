/** Clear of the ports that users' servers take. */
export const TOOL_SERVER_PORT = 28_617;
