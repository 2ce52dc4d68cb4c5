using Karst.Native;

namespace Karst;

/// <summary>
/// What a <see cref="TileStream"/> reports. A stream has only one, which each poll overwrites.
/// Its lists are no spans, so that async methods and coroutines can go through them.
/// </summary>
public sealed class StreamEvent
{
    private readonly Reused<TileKey> drops = new();
    private readonly Reused<TerrainTile> adds = new(), reskirted = new();

    internal StreamEvent()
    {
    }

    /// <summary>What happened.</summary>
    public StreamEventType Type { get; private set; }

    /// <summary>Why something was refused or lost. Otherwise it is null.</summary>
    public KarstException? Error { get; private set; }

    /// <summary>The world that was opened. Other events have null.</summary>
    public WorldInfo? World { get; private set; }

    /// <summary>The tiles to remove.</summary>
    public ArraySegment<TileKey> Drops => drops.Segment;

    /// <summary>The tiles to show. Each takes the place of any tile with its key.</summary>
    public ArraySegment<TerrainTile> Adds => adds.Segment;

    /// <summary>The shown tiles of which only the skirts have changed.</summary>
    public ArraySegment<TerrainTile> Reskirted => reskirted.Segment;

    /// <summary>The edits within <see cref="StreamOptions.EventRadius"/>.</summary>
    public IReadOnlyList<Edit> Edits { get; private set; } = [];

    /// <summary>This many near edits did not fit, since the stream was polled too slowly.</summary>
    public int MissedEdits { get; private set; }

    /// <summary>The history has the missed edits after this revision.</summary>
    public ulong MissedAfter { get; private set; }

    /// <summary>The tiles are true of the world at this revision.</summary>
    public ulong Revision { get; private set; }

    /// <summary>The rest is about the call of Look or Anchor that gave this number.</summary>
    public ulong Focus { get; private set; }

    /// <summary>Whether the ground near by is there in full, so that it is safe to spawn.</summary>
    public bool IsReady { get; private set; }

    /// <summary>This many tiles are yet to change. At 0 the view is complete.</summary>
    public int Waiting { get; private set; }

    /// <summary>It is under 1 while a budget or the server's limit holds detail back.</summary>
    public double Detail { get; private set; }

    /// <summary>Whether one of the camera's values was past the server's limits.</summary>
    public bool WasClamped { get; private set; }

    internal unsafe void Fill(karst_stream_event* from, TileStream stream, ulong poll, Units units)
    {
        Type = from->type;
        Error = from->status == ErrorCode.Ok
            ? null
            : new KarstException(from->status, Read.Text(from->message));
        World = from->world == null ? null : new WorldInfo(from->world, units);
        Span<TileKey> keys = drops.Resize(from->drop_count);
        for (int i = 0; i < keys.Length; i++)
            keys[i] = TileKey.Of(from->drops[i]);
        List(from->adds, adds.Resize(from->add_count), stream, poll);
        List(from->reskirted, reskirted.Resize(from->reskirted_count), stream, poll);
        Edits = from->edit_count == 0
            ? Array.Empty<Edit>()
            : Edit.ListOf(from->edits, from->edit_count, units);
        MissedEdits = (int)from->missed_edits;
        MissedAfter = from->missed_after;
        Revision = from->revision;
        Focus = from->focus;
        IsReady = from->ready != 0;
        Waiting = (int)from->waiting;
        Detail = from->detail;
        WasClamped = from->clamped != null;
    }

    private static unsafe void List(
        karst_shown_tile** from, Span<TerrainTile> to, TileStream stream, ulong poll)
    {
        for (int i = 0; i < to.Length; i++)
            to[i] = new TerrainTile(from[i], stream, poll);
    }
}
