using Karst.Native;

namespace Karst;

/// <summary>Tells clients and streams where to connect, and in which space to speak.</summary>
public sealed record Connection
{
    /// <summary>
    /// Every position, direction and length that goes in or comes out is in this convention's axes
    /// and units. The default is Karst's own: voxels, with z up.
    /// </summary>
    public Convention Convention { get; init; }

    /// <summary>A runtime in this process. With it, the server's settings are ignored.</summary>
    public LocalRuntime? Local { get; init; }

    /// <summary>It is "HOST:PORT" or "[IPV6]:PORT". The default is 127.0.0.1:7700.</summary>
    public string? Address { get; init; }

    /// <summary>This names your program in the server's log.</summary>
    public string? Name { get; init; }

    /// <summary>It comes from your backend, for a server that has keys.</summary>
    public string? Token { get; init; }

    /// <summary>The server's public key in hexadecimal. With it the link is encrypted.</summary>
    public string? ServerKey { get; init; }

    /// <summary>A server that is silent for this long is lost. The default is 10 seconds.</summary>
    public TimeSpan Timeout { get; init; }

    /// <summary>Names the other end, and leaves out the token.</summary>
    public override string ToString() => Local is null ? Address ?? "the default server" : "local";

    internal unsafe karst_client_def* ToNative(Arena arena) => arena.One(new karst_client_def
    {
        size = (uint)sizeof(karst_client_def),
        timeout_ms = Units.MillisecondsIn(Timeout, nameof(Timeout)),
        address = arena.Text(Address),
        name = arena.Text(Name),
        token = arena.Text(Token),
        server_key = arena.Text(ServerKey),
        local = Local is null ? IntPtr.Zero : arena.Borrow(Local.Handle),
    });
}
