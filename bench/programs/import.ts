const specifier: string = JSON.parse(process.argv[2] ?? "");
const start = performance.now();
const exported: object = await import(specifier);
console.log(Object.keys(exported).length > 0 ? performance.now() - start : "empty");

export {};
