/** Loads code that needs an optional peer, and says how to install one that is missing. */
export async function withPackage<T>(name: string, load: () => Promise<T>): Promise<T> {
  try {
    return await load();
  } catch (error) {
    const missing = error instanceof Error && "code" in error && /MODULE_NOT_FOUND$/.test(String(error.code));
    if (!missing || !error.message.includes(name)) throw error;
    throw new Error(`This command needs the package ${name}. Install it: npm install ${name}`, { cause: error });
  }
}
