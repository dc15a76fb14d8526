// Analyses a table in one cell and draws it in the next. The sandbox needs Python with pandas and matplotlib.
import { writeFile } from "node:fs/promises";
import { openContext } from "sandport/code";
import { local } from "sandport/local";

const box = await local().create({
  files: { "sales.csv": "city,units\nOslo,3\nLima,5\nOslo,4\n" },
});
try {
  const python = await openContext(box);
  const totals = await python.run(`
import pandas as pd
totals = pd.read_csv("sales.csv").groupby("city").units.sum()
totals.to_dict()`);
  console.log(totals.error?.traceback ?? totals.value?.["text/plain"]);

  const { displays, error } = await python.run("totals.plot.bar(title='Units sold')");
  const png = displays[0]?.["image/png"];
  if (!png) throw new Error(error?.traceback);
  await writeFile("chart.png", Buffer.from(png, "base64"));
} finally {
  await box.terminate();
}
