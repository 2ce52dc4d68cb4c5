using System;
using System.Collections.Generic;
using Karst;
using static Check;

static class Streams
{
    const string Shore = "strates: [{archetype: custom, height: x / 8, water: 0, "
        + "props: [{name: oak, spacing: 16, density: 1}]}]";

    static readonly StreamOptions Everything =
        new() { With = TileOptions.Water | TileOptions.Lean, PropLods = 3, EventRadius = 10 };
    static readonly StreamCamera Eye =
        new() { Position = new(0, 2, 0), Forward = new(0, 0, 1), Distance = 24, Occlusion = true };

    public static void Contents(KarstClient client, Connection connection)
    {
        Done(client.CreateWorldAsync("shore", new() { Layout = Layout.Compile(Shore) }));
        using var stream = new TileStream(connection, "shore", Everything);
        using var view = new View(stream);
        ulong focus = stream.Look(Eye);
        Equal(stream.Wait(Patience).World.Name, "shore");
        view.RunUntil(news => news.Focus == focus && news.IsReady && news.Waiting == 0);
        That(view.Triangles > 0 && view.WaterTriangles > 0 && view.Props > 0, "all three came");
        Near(view.WaterHeight, 0);
        Fails(ErrorCode.BadRequest, "both", () => stream.Anchor(new Anchor[1]));

        TileKey key = Convention.Unity.TileAt(new(4, 1, 4));
        That(stream.TryGetTile(key, out TerrainTile borrowed), "the tile underfoot is shown");
        TerrainTile copy = borrowed.Copy();
        Done(client.EditAsync("shore", Stroke.Sphere(StrokeOp.Dig, new(4, 1, 4), 2), new() { Actor = "ana" }));
        Equal(view.RunUntil(news => news.Edits.Count > 0).Edits[0].Actor, "ana");
        That(stream.TryGetTile(key, out TerrainTile dug) && dug.IsUpdate && dug.Hash != copy.Hash, "it changed");
        Throws<InvalidOperationException>(() => view.Show(borrowed));
        Throws<InvalidOperationException>(() => borrowed.Copy());

        stream.Look(Eye with { Forward = default });
        Equal(view.RunUntil(news => news.Error != null).Type, StreamEventType.Refused);
        focus = stream.Look(Eye with { Position = new(500, 64, 0) });
        view.RunUntil(news => news.Focus == focus && news.Waiting == 0);
        That(view.Drops > 0 && !stream.TryGetTile(key, out _), "what was left behind is dropped");
        int before = view.Triangles;
        view.Show(copy);
        That(view.Triangles > before, "a copy outlives its tile");

        using var lost = new TileStream(connection, "nowhere");
        lost.Anchor(new[] { new Anchor(default, 1) });
        Equal(lost.Wait(Patience).Error.Code, ErrorCode.NoWorld);
        Fails(ErrorCode.TooLarge, "256", () => lost.Anchor(new Anchor[257]));
    }

    /// <summary>The first trips grow the buffers. A later one must not allocate at all.</summary>
    public static void Garbage(KarstClient client, Connection connection)
    {
        Done(client.CreateWorldAsync("shore", new() { Layout = Layout.Compile(Shore) }));
        using TileStream seen = new(connection, "shore", Everything), held = new(connection, "shore");
        using View camera = new(seen), collision = new(held);
        var anchors = new Anchor[1];
        ulong focus = 0;
        Func<StreamEvent, bool> isComplete = news => news.Focus == focus && news.Waiting == 0;
        long Trip()
        {
            long before = GC.GetAllocatedBytesForCurrentThread();
            for (int stop = 0; stop < 2; stop++)
            {
                anchors[0] = new Anchor(new(0, 2, 200 * stop), 4);
                focus = seen.Look(Eye with { Position = anchors[0].Position });
                camera.RunUntil(isComplete);
                focus = held.Anchor(anchors);
                collision.RunUntil(isComplete);
                held.TryGetTile(default, out _);
            }
            return GC.GetAllocatedBytesForCurrentThread() - before;
        }
        That(Trip() > 0, "the count of bytes works");
        // Batches differ from trip to trip, and the largest so far grows a buffer once more.
        for (int trip = 0; trip < 6; trip++)
        {
            (int triangles, int water, int props) = (camera.Triangles, camera.WaterTriangles, camera.Props);
            if (Trip() > 0)
                continue;
            That(camera.Triangles > triangles && camera.WaterTriangles > water && camera.Props > props,
                "the trip decoded all three");
            return;
        }
        That(false, "a trip allocates nothing");
    }

    public static void Hybrid(Connection server)
    {
        using var stranger = new KarstClient(server with { Token = null });
        Fails(ErrorCode.Unauthorized, "", stranger.PingAsync());
        That(!server.ToString().Contains(server.Token), "the token is not printed");
        using var admin = new KarstClient(server);
        CreateFlat(admin);

        using var hybrid = new LocalRuntime(new() { Upstream = server with { Token = "wrong" } });
        Until(() => hybrid.UpstreamError?.Code == ErrorCode.Unauthorized, "the hybrid is refused");
        hybrid.SetToken(server.Token);
        Until(() => hybrid.UpstreamError == null, "the hybrid connects");
        using var player = new KarstClient(server with { Local = hybrid });

        using var stream = new TileStream(server with { Token = "wrong" }, "flat", Everything);
        using var view = new View(stream);
        stream.Anchor(new[] { new Anchor(default, 4) });
        Equal(stream.Wait(Patience).Error.Code, ErrorCode.Unauthorized);
        stream.SetToken(server.Token);
        view.RunUntil(news => news.IsReady);
        Done(player.EditAsync("flat", Stroke.Sphere(StrokeOp.Dig, default, 2)));
        Equal(view.RunUntil(news => news.Edits.Count > 0).Revision, 1UL);
        Near(Requests.Ground(admin, "flat", 0, 0), -2, 0.05);
        Near(Requests.Ground(player, "flat", 0, 0), -2, 0.05);
    }
}

/// <summary>Decodes all that a stream sends, as a game would, and counts it.</summary>
sealed class View : IDisposable
{
    public int Triangles, WaterTriangles, Props, Drops;
    public double WaterHeight = double.NaN;

    readonly TileStream stream;
    readonly TileDecoder decoder = new(Convention.Unity) { Finish = MeshFinish.All, MaxError = 0.1 };
    readonly TileMesh mesh = new();
    readonly List<Prop> props = new();

    public View(TileStream stream) => this.stream = stream;

    public StreamEvent RunUntil(Func<StreamEvent, bool> isDone)
    {
        while (true)
        {
            StreamEvent news = stream.Poll() ?? stream.Wait(Patience);
            That(news != null, "an event comes");
            Drops += news.Drops.Count;
            foreach (TerrainTile tile in news.Adds)
                Show(tile);
            foreach (TerrainTile tile in news.Reskirted)
                Show(tile);
            if (isDone(news))
                return news;
        }
    }

    public void Show(TerrainTile tile)
    {
        decoder.DecodeMesh(tile, mesh);
        Triangles += mesh.Indices.Length / 3;
        decoder.DecodeWater(tile, mesh);
        WaterTriangles += mesh.Indices.Length / 3;
        if (!mesh.Positions.IsEmpty)
            WaterHeight = mesh.Origin.Y + FirstHeight(mesh);
        decoder.DecodeProps(tile, props);
        Props += props.Count;
    }

    public void Dispose() => decoder.Dispose();
}
