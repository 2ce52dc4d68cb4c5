// Takes TILE_URL FILE EDITS_URL BODY. It saves the tile, and prints the reply to the edit.
import { writeFileSync } from "node:fs";

const [tile, file, edits, text] = process.argv.slice(2);
writeFileSync(file, Buffer.from(await (await fetch(tile)).arrayBuffer()));
// A body from a stream is sent in chunks.
const body = new Blob([text]).stream();
console.log(await (await fetch(edits, { method: "POST", body, duplex: "half" })).text());
