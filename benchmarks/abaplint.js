// Parses each file named on stdin with abaplint, and prints the line count and elapsed seconds as JSON.
const { readFileSync } = require("fs");
const { Registry, MemoryFile } = require("@abaplint/core");

const startTime = performance.now();
let lineCount = 0;
for (const path of readFileSync(0, "utf8").split("\n").filter(Boolean)) {
  const text = readFileSync(path, "latin1");
  lineCount += text.split("\n").length - 1;
  new Registry().addFile(new MemoryFile("zsample.prog.abap", text)).parse();
}
console.log(JSON.stringify({ lines: lineCount, seconds: (performance.now() - startTime) / 1000 }));
