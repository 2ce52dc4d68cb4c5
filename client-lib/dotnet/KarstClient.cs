using Karst.Native;

namespace Karst;

/// <summary>
/// One connection, for worlds, edits, queries and single tiles. Any thread may use it, and no call
/// blocks, since a thread of its own does the work.
/// </summary>
/// <remarks>
/// A request that fails ends its task with a <see cref="KarstException"/>. Requests overtake each
/// other, but edits are made in the order of the calls. A cancelled edit may still be made.
/// </remarks>
public sealed unsafe partial class KarstClient : IDisposable
{
    private readonly Pump pump;
    private readonly Units units;
    // This keeps a local runtime from being finalized while the client uses it.
    private readonly Connection connection;

    /// <summary>Starts to connect. If that fails, so does every request.</summary>
    public KarstClient(Connection connection)
    {
        this.connection = connection;
        units = new Units(connection.Convention);
        using var arena = new Arena();
        IntPtr client;
        KarstException.Check(C.karst_client_new(connection.ToNative(arena), &client));
        pump = new Pump(
            new Handle(nameof(KarstClient), client, pointer => C.karst_client_free(pointer)));
    }

    /// <summary>Ends the thread of a client that nobody disposed.</summary>
    ~KarstClient() => pump?.Stop(wait: false);

    /// <summary>The space in which it speaks.</summary>
    public Convention Convention => connection.Convention;

    /// <summary>Whether the connection has failed. It stays so: make a new client.</summary>
    public bool IsLost => pump.IsLost;

    /// <summary>Ends once the other end has answered.</summary>
    public Task PingAsync(CancellationToken cancellationToken = default) =>
        Send(_ => (client, id) => C.karst_client_ping(client, id), Nothing, cancellationToken);

    /// <summary>Gives tiles in the order of their keys. If one fails, so does the task.</summary>
    public Task<IReadOnlyList<TerrainTile>> GetTilesAsync(
        string world, IReadOnlyList<TileKey> keys, TileRequestOptions? options = null,
        CancellationToken cancellationToken = default)
    {
        options ??= new TileRequestOptions();
        var tiles = new TerrainTile[keys.Count];
        return Send<IReadOnlyList<TerrainTile>>(arena =>
        {
            karst_get_tiles_def* def = arena.One(new karst_get_tiles_def
            {
                size = (uint)sizeof(karst_get_tiles_def),
                count = (uint)tiles.Length,
                world = arena.Text(world),
                keys = arena.Take<karst_tile_key>(tiles.Length),
                product = options.Product,
                priority = options.Priority,
                min_revision = options.MinRevision,
                options = options.With,
            });
            for (int i = 0; i < tiles.Length; i++)
                def->keys[i] = keys[i].ToNative();
            return (client, id) => C.karst_client_get_tiles(client, def, id);
        }, _ => tiles, cancellationToken, onTile: pointer =>
        {
            var reply = (karst_event*)pointer;
            tiles[reply->tile_index] = new TerrainTile(*reply->tile);
        });
    }

    /// <summary>Answers one query.</summary>
    public Task<Answer> QueryAsync(
        string world, Query query, CancellationToken cancellationToken = default) =>
        Send(arena => StartQueries(arena, world, [query], 0), reply => Answer.Of(reply, 0, units),
            cancellationToken);

    /// <summary>
    /// Answers up to 4,096 queries, in their order. It fails with Unavailable if the world is older
    /// than <paramref name="minRevision"/>.
    /// </summary>
    public Task<IReadOnlyList<Answer>> QueryAsync(
        string world, IReadOnlyList<Query> queries, ulong minRevision = 0,
        CancellationToken cancellationToken = default) =>
        Send<IReadOnlyList<Answer>>(arena => StartQueries(arena, world, queries, minRevision),
            reply => Read.List(reply->answer_count, i => Answer.Of(reply, i, units)),
            cancellationToken);

    /// <summary>Lists the props in a region of up to 512 voxels cubed.</summary>
    public Task<IReadOnlyList<Prop>> GetPropsAsync(
        string world, Region region, CancellationToken cancellationToken = default) =>
        Send<IReadOnlyList<Prop>>(arena =>
        {
            karst_region_def* def = RegionDef(arena, world, region);
            return (client, id) => C.karst_client_get_props(client, def, id);
        }, reply => Prop.ListOf(reply->props, reply->prop_count, units), cancellationToken);

    /// <summary>Describes a region's rooms, tunnels and routes, as JSON in voxels.</summary>
    public Task<string> GetManifestAsync(
        string world, Region region, CancellationToken cancellationToken = default) =>
        Send(arena =>
        {
            karst_region_def* def = RegionDef(arena, world, region);
            return (client, id) => C.karst_client_get_manifest(client, def, id);
        }, reply => Read.Text(reply->manifest), cancellationToken);

    /// <summary>
    /// Closes the connection. Open tasks end with an ObjectDisposedException, and their edits may
    /// or may not have been made, so await those that must be saved first.
    /// </summary>
    public void Dispose()
    {
        pump.Stop(wait: true);
        GC.SuppressFinalize(this);
    }

    private static bool Nothing(karst_event* _) => true;

    private Starter StartQueries(
        Arena arena, string world, IReadOnlyList<Query> queries, ulong minRevision)
    {
        karst_query_def* def = arena.One(new karst_query_def
        {
            size = (uint)sizeof(karst_query_def),
            count = (uint)queries.Count,
            world = arena.Text(world),
            min_revision = minRevision,
            query_size = (nuint)sizeof(karst_query2),
        });
        def->queries2 = arena.Take<karst_query2>((int)def->count);
        for (int i = 0; i < def->count; i++)
            def->queries2[i] = queries[i].ToNative(units);
        return (client, id) => C.karst_client_query(client, def, id);
    }

    private karst_region_def* RegionDef(Arena arena, string world, Region region) =>
        arena.One(new karst_region_def
        {
            size = (uint)sizeof(karst_region_def),
            region = region.ToNative(units),
            world = arena.Text(world),
        });

    /// <summary>
    /// Queues a request. <paramref name="prepare"/> copies the arguments at once, so the caller may
    /// change them afterwards. What it returns, and the others, run on the client's thread.
    /// </summary>
    private Task<T> Send<T>(
        Func<Arena, Starter> prepare, Reader<T> read, CancellationToken token,
        Action<IntPtr>? onTile = null)
    {
        var request = new Request<T>(read) { Token = token, OnTile = onTile, Owner = this };
        try
        {
            request.Start = prepare(request.Arguments);
            pump.Add(request);
        }
        catch (Exception error)
        {
            request.Arguments.Dispose();
            request.Fail(error);
        }
        return request.Task;
    }
}
