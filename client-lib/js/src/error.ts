import { ErrorCode, type Error as WireError } from "./gen/karst_pb.js";

/** `code` is spelled as over HTTP, such as "no_world", or is "connection" or "bad_tile". */
export class KarstError extends Error {
  override name = "KarstError";

  constructor(
    readonly code: string,
    message: string,
    /** Unless 0, the same request may succeed after this long. */
    readonly retryAfterMs = 0,
  ) {
    super(message);
  }

  static fromWire({ code, message, retryAfterMs }: WireError): KarstError {
    const name = (ErrorCode[code] as string | undefined) ?? "unknown";
    return new KarstError(name.replace("ERROR_", "").toLowerCase(), message, retryAfterMs);
  }

  static from(cause: unknown): KarstError {
    return cause instanceof KarstError ? cause : new KarstError("internal", String(cause));
  }
}
