using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;
using System.Net;
using System.Net.Sockets;
using System.Threading;
using System.Threading.Tasks;
using Karst;
using static Check;

static class Lifetimes
{
    public static void AnyOrder()
    {
        foreach (int[] order in Orders(new[] { 0, 1, 2, 3 }))
        {
            var game = new Game(null);
            Task open = game.Client.GetHistoryAsync("flat", new() { Wait = true });
            IDisposable[] parts = { game.Local, game.Client, game.Stream, game.Decoder };
            foreach (int part in order.Concat(order))
                parts[part].Dispose();
            Exception end = Throws<Exception>(() => Done(open));
            That(end is ObjectDisposedException or KarstException, $"{end} ends a request");
            Near(FirstHeight(game.Mesh), 0.5);
            using var other = new TileDecoder(Convention.Unity);
            Throws<ObjectDisposedException>(() => other.DecodeMesh(game.Tile, game.Mesh));
            Throws<ObjectDisposedException>(() => game.Decoder.DecodeMesh(default, game.Mesh));
            Throws<ObjectDisposedException>(() => game.Stream.Poll());
            Throws<ObjectDisposedException>(() => Done(game.Client.PingAsync()));
            Throws<ObjectDisposedException>(() => new KarstClient(new() { Local = game.Local }));
        }
    }

    /// <summary>Whatever waits for a server that says nothing can be ended from outside.</summary>
    public static void Silence()
    {
        var listener = new TcpListener(IPAddress.Loopback, 0);
        listener.Start();
        var silent = new Connection { Address = $"{listener.LocalEndpoint}", Timeout = Patience * 2 };
        var options = new WorldOptions { Layout = Layout.Compile(FlatLayout) };
        using var client = new KarstClient(silent);
        using var stop = new CancellationTokenSource(100);
        Throws<OperationCanceledException>(() => Done(client.CreateWorldAsync("a", options, stop.Token)));
        Task creating = client.CreateWorldAsync("a", options);
        Thread.Sleep(50);
        Done(Task.Run(client.Dispose));
        Throws<ObjectDisposedException>(() => Done(creating));
    }

    public static void EndlessWait(KarstClient _, Connection connection)
    {
        var stream = new TileStream(connection, "flat");
        var clock = System.Diagnostics.Stopwatch.StartNew();
        That(stream.Wait(TimeSpan.FromMilliseconds(120)) == null, "no event comes without a camera");
        That(clock.ElapsedMilliseconds >= 120, "the wait has lasted");
        Task waiting = Task.Factory.StartNew(
            () => stream.Wait(Timeout.InfiniteTimeSpan), TaskCreationOptions.LongRunning);
        Thread.Sleep(100);
        stream.Dispose();
        Throws<ObjectDisposedException>(() => Done(waiting));
    }

    /// <summary>A client is lost by the time that a task says so, even one that blocks.</summary>
    public static void Loss()
    {
        var local = new LocalRuntime();
        using var client = new KarstClient(new() { Local = local });
        CreateFlat(client);
        // The second export keeps the client's thread from its events, until it is let go.
        using var held = new ManualResetEventSlim();
        Task first = client.ExportWorldAsync("flat", Stream.Null, new Requests.Reporter
        {
            Then = () =>
            {
                client.ExportWorldAsync("flat", Stream.Null, new Requests.Reporter { Then = held.Wait });
                local.Dispose();
            },
        });
        Throws<KarstException>(() => Done(first));
        bool isLost = client.IsLost;
        held.Set();
        That(isLost, "the client is lost");
    }

    public static void Finalizers()
    {
        // Mono may take an old word on a stack for a reference, so these threads must end first.
        Apart(() =>
        {
            var game = new Game("save");
            Fails(ErrorCode.Conflict, "save", () => new LocalRuntime(new() { Folder = "save" }));
            GC.KeepAlive(game);
        });
        LocalRuntime again = null;
        Until(() =>
        {
            Collect();
            try
            {
                again = new LocalRuntime(new() { Folder = "save" });
            }
            catch (KarstException error) when (error.Code == ErrorCode.Conflict)
            {
            }
            return again != null;
        }, "a forgotten runtime unlocks its folder");

        Task<IReadOnlyList<Edit>> waiting = null;
        Apart(() => waiting = new KarstClient(new() { Local = again })
            .GetHistoryAsync("flat", new() { Wait = true }));
        Collect();
        var client = new KarstClient(new() { Local = again });
        Done(client.EditAsync("flat", Stroke.Sphere(StrokeOp.Dig, default, 4)));
        Equal(Done(waiting).Count, 1);
        // The process must also end while all this is still open.
    }

    /// <summary>Many threads share a client, and one misuses a stream that another polls.</summary>
    public static void Threads(KarstClient client, Connection connection)
    {
        var stream = new TileStream(connection, "flat");
        stream.Anchor(new[] { new Anchor(default, 4) });
        Task Repeat(Action action) => Task.Factory.StartNew(() => Throws<ObjectDisposedException>(() =>
        {
            for (; ; Thread.Sleep(1))
                action();
        }), TaskCreationOptions.LongRunning);
        using var view = new View(stream);
        Task polling = Repeat(() => stream.Poll()), decoding = Repeat(() =>
        {
            try
            {
                if (stream.TryGetTile(default, out TerrainTile tile))
                    view.Show(tile);
            }
            catch (InvalidOperationException error) when (error is not ObjectDisposedException)
            {
                // The other thread has polled in between, which is refused and harms nothing.
            }
        });
        Edit[] edits = Done(Task.WhenAll(Enumerable.Range(0, 200).Select(i => Task.Run(() =>
            client.EditAsync("flat", Stroke.Sphere(StrokeOp.Dig, new(i % 8, 0, i / 25), 0.6))))));
        Equal(edits.Select(edit => edit.Revision).Distinct().Count(), 200);
        Until(() => Volatile.Read(ref view.Triangles) > 0, "a tile is decoded");
        stream.Dispose();
        Done(Task.WhenAll(polling, decoding));

        int entries = 0;
        void Log(RuntimeLogLevel level, string message)
        {
            if (level >= RuntimeLogLevel.Error && message.Length > 0)
                Interlocked.Increment(ref entries);
            throw new InvalidOperationException("a log that throws does no harm");
        }
        using var logged = new LocalRuntime(new() { Log = Log, LogLevel = RuntimeLogLevel.Debug });
        Collect();
        using var other = new KarstClient(new() { Local = logged });
        CreateFlat(other);
        That(entries > 0, "the log is called");
    }

    static void Collect()
    {
        GC.Collect();
        GC.WaitForPendingFinalizers();
    }

    static void Apart(ThreadStart action)
    {
        var thread = new Thread(action);
        thread.Start();
        thread.Join();
    }

    static IEnumerable<int[]> Orders(int[] items) => items.Length == 1
        ? new[] { items }
        : items.SelectMany(first => Orders(items.Where(item => item != first).ToArray())
            .Select(rest => rest.Prepend(first).ToArray()));

    /// <summary>This has one of everything, in the middle of its work.</summary>
    sealed class Game
    {
        public readonly LocalRuntime Local;
        public readonly KarstClient Client;
        public readonly TileStream Stream;
        public readonly TileDecoder Decoder = new(Convention.Unity);
        public readonly TileMesh Mesh = new();
        public readonly TerrainTile Tile;

        public Game(string folder)
        {
            Local = new LocalRuntime(new() { Folder = folder });
            var connection = new Connection { Local = Local, Convention = Convention.Unity };
            Client = new KarstClient(connection);
            CreateFlat(Client);
            Stream = new TileStream(connection, "flat");
            Stream.Anchor(new[] { new Anchor(new(4, 1, 4), 1) });
            while (!Stream.TryGetTile(default, out Tile))
                That(Stream.Wait(Patience) != null, "an event comes");
            Decoder.DecodeMesh(Tile, Mesh);
        }
    }
}
