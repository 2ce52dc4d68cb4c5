// Prints the validator's findings on one .glb as JSON.
"use strict";
const { readFileSync } = require("node:fs");
const { validateBytes } = require("gltf-validator");

validateBytes(new Uint8Array(readFileSync(process.argv[2]))).then((report) => {
  console.log(JSON.stringify(report));
});
