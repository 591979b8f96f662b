// Answers one JSON request a line with onnxruntime-web, found from the folder given as the argument.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { createInterface } from "node:readline";

const ort = createRequire(`${process.argv[2]}/`)("onnxruntime-web");
ort.env.wasm.numThreads = 1;
const ARRAYS = { float32: Float32Array, float64: Float64Array };

// Numbers travel as their bytes, since JSON has no NaN or infinity.
function tensor({ type, data, shape }) {
  const values = type === "string" ? data : new ARRAYS[type](Uint8Array.from(Buffer.from(data, "base64")).buffer);
  return new ort.Tensor(type, values, shape);
}

function plain({ type, data, dims }) {
  const bytes = () => Buffer.from(data.buffer, data.byteOffset, data.byteLength).toString("base64");
  return { type, shape: dims, data: type === "string" ? data : bytes() };
}

for await (const line of createInterface({ input: process.stdin })) {
  const { path, feeds, outputs } = JSON.parse(line);
  const session = await ort.InferenceSession.create(readFileSync(path));
  const results = await session.run(Object.fromEntries(feeds.map((feed) => [feed.name, tensor(feed)])));
  console.log(JSON.stringify(outputs.map((name) => plain(results[name]))));
  await session.release();
}
