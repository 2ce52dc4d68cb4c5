// node run_wasm.js FILE: runs a WASI program that only prints. Node 20's own WASI crashes at times.
import { readFileSync } from "node:fs";

const NOT_SUPPORTED = 52;

function write(descriptor, vectors, count, written) {
  const { buffer } = instance.exports.memory;
  const words = new Uint32Array(buffer, vectors, 2 * count);
  let total = 0;
  for (let i = 0; i < words.length; i += 2) {
    process.stdout.write(new Uint8Array(buffer, words[i], words[i + 1]).slice());
    total += words[i + 1];
  }
  new DataView(buffer).setUint32(written, total, true);
  return 0;
}

const { instance } = await WebAssembly.instantiate(readFileSync(process.argv[2]), {
  wasi_snapshot_preview1: {
    fd_write: write,
    proc_exit: process.exit,
    fd_close: () => NOT_SUPPORTED,
    fd_fdstat_get: () => NOT_SUPPORTED,
    fd_seek: () => NOT_SUPPORTED,
  },
});
instance.exports._start();
