using Karst.Native;

namespace Karst;

/// <summary>How tiles are asked for by their keys.</summary>
public sealed record TileRequestOptions
{
    /// <summary>The form in which they come.</summary>
    public TileProduct Product { get; init; } = TileProduct.Packed;

    /// <summary>Props and water need <see cref="TileProduct.Bundle"/>.</summary>
    public TileOptions With { get; init; }

    /// <summary>How soon they are made.</summary>
    public TilePriority Priority { get; init; }

    /// <summary>The request fails with Unavailable if the world is older.</summary>
    public ulong MinRevision { get; init; }
}

/// <summary>
/// A tile as it travelled, for a <see cref="TileDecoder"/>. One from a stream borrows the stream's
/// bytes: after the next poll, decoding it throws. <see cref="Copy"/> keeps it for later.
/// </summary>
public readonly unsafe struct TerrainTile
{
    private readonly karst_tile_data data;
    // A tile has bytes of its own, or else those of a stream at one of its polls.
    private readonly byte[]? bytes;
    private readonly TileStream? stream;
    private readonly ulong poll;

    internal TerrainTile(karst_shown_tile* tile, TileStream stream, ulong poll)
    {
        data = tile->data;
        Skirts = tile->skirt_mask;
        IsUpdate = tile->is_update != 0;
        this.stream = stream;
        this.poll = poll;
    }

    internal TerrainTile(karst_tile_data data, Faces skirts = Faces.None, bool isUpdate = false)
    {
        bytes = Read.Bytes(data.bytes, data.byte_count);
        this.data = data with { bytes = null };
        Skirts = skirts;
        IsUpdate = isUpdate;
    }

    /// <summary>Which tile it is.</summary>
    public TileKey Key => TileKey.Of(data.key);

    /// <summary>What it holds.</summary>
    public TileState State => data.state;

    /// <summary>The form that it has.</summary>
    public TileProduct Product => data.product;

    /// <summary>It is true of the world at this revision.</summary>
    public ulong Revision => data.revision;

    /// <summary>Tiles with equal hashes have equal contents.</summary>
    public Hash Hash => data.hash;

    /// <summary>The size in which it travelled.</summary>
    public int ByteCount => (int)data.byte_count;

    /// <summary>The faces that need skirts, to close gaps to other LODs in its stream.</summary>
    public Faces Skirts { get; }

    /// <summary>Whether it took the place of a tile with its key in its stream.</summary>
    public bool IsUpdate { get; }

    /// <summary>A stream sends no bytes for a tile of mere air.</summary>
    internal bool IsBlank => data.byte_count == 0 && State == TileState.Air;

    internal byte[]? OwnBytes => bytes;

    /// <summary>Gives a tile with bytes of its own, for another thread or a later frame.</summary>
    public TerrainTile Copy()
    {
        if (stream is null)
            return this;
        using TileStream.Hold hold = Borrow();
        return new TerrainTile(data, Skirts, IsUpdate);
    }

    /// <summary>Keeps the stream, if there is one, from freeing the tile's bytes.</summary>
    internal TileStream.Hold Borrow() => stream?.HoldAt(poll) ?? default;

    internal karst_tile_data ToNative(byte* pinnedOwnBytes) => data with
    {
        size = (uint)sizeof(karst_tile_data),
        bytes = stream is null ? pinnedOwnBytes : data.bytes,
    };
}
