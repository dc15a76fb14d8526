// A process list shows a program's arguments, and `pkill -f` matches them. So a script travels in the environment.

export const SCRIPT_VARIABLE = "SANDPORT_SCRIPT";

/** The argument of `sh -c` that runs the script in SCRIPT_VARIABLE. What the script starts does not inherit it. */
export const RUN_SCRIPT = `eval "unset ${SCRIPT_VARIABLE}; $${SCRIPT_VARIABLE}"`;
