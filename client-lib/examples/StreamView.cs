// Binds libkarst from C#, streams a view in Unity's convention, and digs where it looks.
//
//     mcs StreamView.cs && mono StreamView.exe [HOST:PORT]
using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;

// Each struct mirrors one of karst.h or karst_stream.h, as far as it is used here.
#pragma warning disable 0649 // The library fills these in.
struct TileKey { public int Lod, X, Y, Z; }
struct Vector { public double X, Y, Z; }
struct ClientDef { public int Size, TimeoutMs; public string Address, Name; }
struct StreamDef { public int Size, WindowBytes; public IntPtr Client; public string World; }
struct MeshDef { public int Size, Convention, SkirtMask; }
struct EditDef { public int Size, Count; public string World; public IntPtr Strokes; }

struct Camera
{
    public int Size, LookAhead;
    public Vector Position, Forward, Velocity;
    public double Fov, Aspect, ScreenHeight, PixelError, Distance;
}

[StructLayout(LayoutKind.Sequential, Size = 120)]
struct Stroke { public long X, Y, Z, EndX, EndY, EndZ; public int Op, Shape, Radius; }

struct ShownTile
{
    public int Size, Product;
    public TileKey Key;
    public int State, Unchanged;
    public ulong Revision, HashLow, HashHigh;
    public IntPtr Bytes;
    public int ByteCount, PlainByteCount, SkirtMask;
}

struct Mesh
{
    public Vector Origin;
    public IntPtr Positions, Normals, Materials, Indices;
    public int VertexCount, IndexCount;
}

struct StreamEvent
{
    public int Type, Status;
    public IntPtr Message, World, Drops, Adds, Reskirted, Edits;
    public int DropCount, AddCount, ReskirtedCount, EditCount;
    public ulong Revision, Focus;
    public int Ready, Waiting;
}
#pragma warning restore 0649

static class Karst
{
    public const int Batch = 2, Air = 1, Unity = 3, Dig = 1, Sphere = 1, Unit = 256;

    [DllImport("karst")] public static extern int karst_stream_new(ref StreamDef def, out IntPtr stream);
    [DllImport("karst")] public static extern int karst_stream_look(IntPtr stream, ref Camera camera, out ulong focus);
    [DllImport("karst")] public static extern IntPtr karst_stream_wait(IntPtr stream, int timeoutMs);
    [DllImport("karst")] public static extern void karst_stream_free(IntPtr stream);
    [DllImport("karst")] public static extern int karst_isa_best();
    [DllImport("karst")] public static extern int karst_decoder_new(int isa, out IntPtr decoder);
    [DllImport("karst")] public static extern int karst_decode_mesh(IntPtr decoder, IntPtr tile, ref MeshDef def, out IntPtr mesh);
    [DllImport("karst")] public static extern void karst_decoder_free(IntPtr decoder);
    [DllImport("karst")] public static extern int karst_client_new(IntPtr def, out IntPtr client);
    [DllImport("karst")] public static extern int karst_client_edit(IntPtr client, ref EditDef def, out ulong request);
    [DllImport("karst")] public static extern int karst_client_await(IntPtr client, ulong request, int timeoutMs, IntPtr reply);
    [DllImport("karst")] public static extern void karst_client_free(IntPtr client);
    [DllImport("karst")] static extern IntPtr karst_status_text(int status);

    public static void Check(int status)
    {
        if (status != 0)
            throw new InvalidOperationException(Marshal.PtrToStringAnsi(karst_status_text(status)));
    }

    // The copy lives as long as the process.
    public static IntPtr Pin<T>(T value)
    {
        IntPtr copy = Marshal.AllocHGlobal(Marshal.SizeOf<T>());
        Marshal.StructureToPtr(value, copy, false);
        return copy;
    }
}

static class StreamView
{
    static IntPtr stream, decoder;
    static readonly Dictionary<TileKey, int> triangles = new Dictionary<TileKey, int>();

    // A game would make a UnityEngine.Mesh here, and put it at mesh.Origin.
    static void Show(IntPtr tiles, int count)
    {
        for (int i = 0; i < count; i++)
        {
            IntPtr pointer = Marshal.ReadIntPtr(tiles, i * IntPtr.Size), mesh;
            var tile = Marshal.PtrToStructure<ShownTile>(pointer);
            var def = new MeshDef { Size = Marshal.SizeOf<MeshDef>(), Convention = Karst.Unity, SkirtMask = tile.SkirtMask };
            triangles.Remove(tile.Key);
            if (tile.State == Karst.Air)
                continue;
            Karst.Check(Karst.karst_decode_mesh(decoder, pointer, ref def, out mesh));
            triangles[tile.Key] = Marshal.PtrToStructure<Mesh>(mesh).IndexCount / 3;
        }
    }

    // A game calls karst_stream_poll each frame instead.
    static ulong RunUntilComplete(ulong revision)
    {
        for (;;)
        {
            IntPtr next = Karst.karst_stream_wait(stream, 16);
            if (next == IntPtr.Zero)
                continue;
            var batch = Marshal.PtrToStructure<StreamEvent>(next);
            Karst.Check(batch.Status);
            for (int i = 0; i < batch.DropCount; i++)
                triangles.Remove(Marshal.PtrToStructure<TileKey>(batch.Drops + i * Marshal.SizeOf<TileKey>()));
            Show(batch.Adds, batch.AddCount);
            Show(batch.Reskirted, batch.ReskirtedCount);
            if (batch.Type != Karst.Batch || batch.Waiting > 0 || batch.Revision < revision)
                continue;
            long total = 0;
            foreach (int count in triangles.Values)
                total += count;
            Console.WriteLine($"revision {batch.Revision}: {triangles.Count} meshes, {total} triangles");
            return batch.Revision;
        }
    }

    static void Dig(IntPtr clientDef)
    {
        IntPtr client;
        ulong request;
        var stroke = new Stroke { X = 40 * Karst.Unit, Z = -12 * Karst.Unit, Op = Karst.Dig, Shape = Karst.Sphere, Radius = 9 * Karst.Unit };
        var edit = new EditDef { Size = Marshal.SizeOf<EditDef>(), Count = 1, World = "demo", Strokes = Karst.Pin(stroke) };
        Karst.Check(Karst.karst_client_new(clientDef, out client));
        Karst.Check(Karst.karst_client_edit(client, ref edit, out request));
        Karst.Check(Karst.karst_client_await(client, request, 10000, IntPtr.Zero));
        Karst.karst_client_free(client);
    }

    static void Main(string[] arguments)
    {
        ulong focus;
        IntPtr clientDef = Karst.Pin(new ClientDef { Size = Marshal.SizeOf<ClientDef>(), Address = arguments.Length > 0 ? arguments[0] : null });
        var def = new StreamDef { Size = Marshal.SizeOf<StreamDef>(), Client = clientDef, World = "demo" };
        var camera = new Camera { Size = Marshal.SizeOf<Camera>(), Position = { Z = 20 }, Forward = { X = 1 }, PixelError = 24, Distance = 2000 };
        Karst.Check(Karst.karst_stream_new(ref def, out stream));
        Karst.Check(Karst.karst_decoder_new(Karst.karst_isa_best(), out decoder));
        Karst.Check(Karst.karst_stream_look(stream, ref camera, out focus));
        ulong revision = RunUntilComplete(0);
        Dig(clientDef);
        RunUntilComplete(revision + 1);
        Karst.karst_decoder_free(decoder);
        Karst.karst_stream_free(stream);
    }
}
