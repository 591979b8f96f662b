// Score a JSON array of rows with an emitted graph:  node score.mjs model.onnx rows.json
// In a browser, only the reading of the two files differs.
import { readFile } from "node:fs/promises";
import * as ort from "onnxruntime-web";

const [modelFile, rowsFile] = process.argv.slice(2);
const session = await ort.InferenceSession.create(await readFile(modelFile));
const rows = JSON.parse(await readFile(rowsFile, "utf8"));

// A missing value is null in the rows. The graph takes it as the empty string or NaN.
function column({ name, type }) {
  const [wanted, missing] = type === "string" ? ["string", ""] : ["number", NaN];
  const values = rows.map((row) => (row[name] === null ? missing : row[name]));
  const wrong = values.findIndex((value) => typeof value !== wanted);
  if (wrong >= 0) throw new TypeError(`row ${wrong + 1}: ${name} must be a ${wanted} or null`);
  return [name, new ort.Tensor(type, values, [rows.length, 1])];
}

const { label } = await session.run(Object.fromEntries(session.inputMetadata.map(column)));
console.log(label.data.join("\n"));
