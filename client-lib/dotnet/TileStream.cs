using System.Diagnostics;
using System.Runtime.InteropServices;
using Karst.Native;

namespace Karst;

/// <summary>
/// Holds the tiles around a camera or anchors, and keeps them up to date. Each frame, call
/// <see cref="Look"/> or <see cref="Anchor"/>, and then <see cref="Poll"/>. It has a connection of
/// its own, and makes a new one when that is lost. One thread at a time uses it.
/// </summary>
public sealed unsafe class TileStream : IDisposable
{
    private const string BothKinds = "a stream follows a camera or anchors, but not both";
    // Nothing can wake karst_stream_wait, so a long wait is cut up to notice disposal.
    private const uint SleepMs = 50;

    private readonly Handle handle;
    private readonly Units units;
    // A second thread that uses the stream or one of its tiles waits here, and corrupts nothing.
    private readonly object gate = new();
    private readonly StreamEvent current = new();
    private readonly Reused<karst_anchor> nativeAnchors = new();
    // This keeps a local runtime from being finalized while the stream uses it.
    private readonly Connection connection;
    private ulong polls;

    /// <summary>Makes a stream of a world, which connects when it is first polled.</summary>
    public TileStream(Connection connection, string world, StreamOptions? options = null)
    {
        options ??= new StreamOptions();
        if (options.PropLods is < 0 or > C.KARST_PROP_LODS)
            throw new KarstException(ErrorCode.BadRequest, "PropLods must be from 0 to 3");
        this.connection = connection;
        units = new Units(connection.Convention);
        using var arena = new Arena();
        var def = new karst_stream_def
        {
            size = (uint)sizeof(karst_stream_def),
            window_bytes = Units.CountIn(options.WindowBytes, nameof(options.WindowBytes)),
            client = connection.ToNative(arena),
            world = arena.Text(world),
            event_radius = options.EventRadius / units.PerVoxel,
            prop_lods = (uint)options.PropLods,
            options = options.With,
        };
        IntPtr stream;
        ErrorCode status = C.karst_stream_new(&def, &stream);
        KarstException.Check(
            status, status == ErrorCode.BadRequest ? $"'{world}' cannot be a world's name" : null);
        handle = new Handle(nameof(TileStream), stream, pointer => C.karst_stream_free(pointer));
    }

    /// <summary>The space in which it speaks, for a <see cref="TileDecoder"/>.</summary>
    public Convention Convention => connection.Convention;

    private static double NowMs => Stopwatch.GetTimestamp() * 1000.0 / Stopwatch.Frequency;

    /// <summary>Moves the camera. Call it as often as you like: only the latest is sent.</summary>
    /// <returns>The number that <see cref="StreamEvent.Focus"/> will have.</returns>
    public ulong Look(in StreamCamera camera)
    {
        karst_camera native = camera.ToNative(units);
        ulong focus;
        using var hold = new Hold(this);
        KarstException.Check(C.karst_stream_look(hold.Pointer, &native, &focus), BothKinds);
        return focus;
    }

    /// <summary>Sets up to 256 anchors, in place of a camera.</summary>
    /// <returns>The number that <see cref="StreamEvent.Focus"/> will have.</returns>
    public ulong Anchor(ReadOnlySpan<Anchor> anchors)
    {
        using var hold = new Hold(this);
        Span<karst_anchor> native = nativeAnchors.Resize((uint)anchors.Length);
        // Debian's Mono lacks the standard indexer of a read-only span.
        fixed (Anchor* given = &MemoryMarshal.GetReference(anchors))
        {
            for (int i = 0; i < anchors.Length; i++)
            {
                native[i].position = Convention.ToVoxels(given[i].Position);
                native[i].radius = given[i].Radius / units.PerVoxel;
            }
        }
        ulong focus;
        ErrorCode status;
        fixed (karst_anchor* first = native)
            status = C.karst_stream_anchor(hold.Pointer, first, (uint)native.Length, &focus);
        KarstException.Check(status, status switch
        {
            ErrorCode.BadRequest => BothKinds,
            ErrorCode.TooLarge => "a stream has at most 256 anchors",
            _ => null,
        });
        return focus;
    }

    /// <summary>Gives the next event, or null if none is ready. It never blocks.</summary>
    public StreamEvent? Poll() => Next(0);

    /// <summary>
    /// Sleeps until the next event, or gives null after the time-out. Another thread may end the
    /// wait by disposing the stream, and it then throws an ObjectDisposedException.
    /// </summary>
    public StreamEvent? Wait(TimeSpan timeout)
    {
        double left = Units.MillisecondsIn(timeout, nameof(timeout)), end = NowMs + left;
        do
        {
            if (Next((uint)Math.Ceiling(Math.Min(left, SleepMs))) is { } news)
                return news;
            left = end - NowMs;
        }
        while (left > 0);
        return null;
    }

    /// <summary>Finds a shown tile, which can be decoded until the next poll.</summary>
    public bool TryGetTile(TileKey key, out TerrainTile tile)
    {
        using var hold = new Hold(this);
        karst_shown_tile* found = C.karst_stream_find(hold.Pointer, key.ToNative());
        tile = found == null ? default : new TerrainTile(found, this, polls);
        return found != null;
    }

    /// <summary>Sets the token to connect with once the old one has expired.</summary>
    public void SetToken(string token)
    {
        using var arena = new Arena();
        using var hold = new Hold(this);
        KarstException.Check(C.karst_stream_set_token(hold.Pointer, arena.Text(token)));
    }

    /// <summary>Closes the connection, and frees the tiles that were not copied.</summary>
    public void Dispose() => handle.Dispose();

    /// <summary>Holds the stream, unless it has been polled since a tile was handed out.</summary>
    internal Hold HoldAt(ulong poll)
    {
        var hold = new Hold(this);
        if (poll == polls)
            return hold;
        hold.Dispose();
        throw new InvalidOperationException(
            "The tile's stream has been polled again. Keep a tile with Copy, or find it anew with "
            + "TryGetTile.");
    }

    private StreamEvent? Next(uint timeoutMs)
    {
        using var hold = new Hold(this);
        polls++;
        karst_stream_event* next = C.karst_stream_wait(hold.Pointer, timeoutMs);
        if (next == null)
            return null;
        current.Fill(next, this, polls, units);
        return current;
    }

    /// <summary>While this lasts, no other thread polls or frees the stream.</summary>
    internal readonly struct Hold : IDisposable
    {
        private readonly object? gate;
        private readonly Lease lease;

        public Hold(TileStream stream)
        {
            lease = stream.handle.Borrow();
            Monitor.Enter(gate = stream.gate);
        }

        public IntPtr Pointer => lease.Pointer;

        public void Dispose()
        {
            if (gate is not null)
                Monitor.Exit(gate);
            lease.Dispose();
        }
    }
}
