export async function setup(): Promise<void> {
  await import("./embed.ts");
}
