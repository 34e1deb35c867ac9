// Runs the WebAssembly program that the argument names.
const fs = require("node:fs");

const system = { print: (byte) => fs.writeSync(2, Uint8Array.of(byte)), exit: process.exit };
const program = new WebAssembly.Module(fs.readFileSync(process.argv[2]));
new WebAssembly.Instance(program, { system }).exports._start();
throw new Error("the program ended without a verdict");
