import { ErrorCode, type Error as WireError } from "./gen/karst_pb.js";

/** `code` is spelled as over HTTP, such as "no_world", or is "connection" or "bad_tile". */
export class KarstError extends Error {
  override name = "KarstError";

  constructor(
    readonly code: string,
    message: string,
  ) {
    super(message);
  }

  static fromWire({ code, message }: WireError): KarstError {
    const name = (ErrorCode[code] as string | undefined) ?? "unknown";
    return new KarstError(name.replace("ERROR_", "").toLowerCase(), message);
  }

  static from(cause: unknown): KarstError {
    return cause instanceof KarstError ? cause : new KarstError("internal", String(cause));
  }
}
