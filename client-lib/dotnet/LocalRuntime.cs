using System.Runtime.InteropServices;
using AOT;
using Karst.Native;

namespace Karst;

/// <summary>The settings of a <see cref="LocalRuntime"/>. A 0 stands for the default.</summary>
public sealed record LocalOptions
{
    /// <summary>The worlds are saved in this folder. Without one they stay in memory.</summary>
    public string? Folder { get; init; }

    /// <summary>If set, a folder that holds no save is refused, and not created.</summary>
    public bool MustExist { get; init; }

    /// <summary>If set, a save that has lost edits opens. Ask the player first.</summary>
    public bool AcceptLoss { get; init; }

    /// <summary>
    /// With this in place of a folder, the runtime is a hybrid: it makes the tiles of that server's
    /// worlds, and only edits cross the network. The token needs the right to replicate.
    /// </summary>
    public Connection? Upstream { get; init; }

    /// <summary>A hybrid keeps the assets that it downloads here, for its next run.</summary>
    public string? AssetFolder { get; init; }

    /// <summary>This many threads make tiles. The default is one less than the CPUs.</summary>
    public int Workers { get; init; }

    /// <summary>The caches of tiles and edits keep this many MiB. The default is 128.</summary>
    public int MemoryMb { get; init; }

    /// <summary>The folder keeps this many MiB of tiles. The default is none.</summary>
    public int DiskCacheMb { get; init; }

    /// <summary>The assets in use may take this many MiB. The default is 2048.</summary>
    public int AssetMemoryMb { get; init; }

    /// <summary>
    /// Any of the runtime's threads may call this, and several at once. It must not use or dispose
    /// the runtime. What it throws is ignored.
    /// </summary>
    public Action<RuntimeLogLevel, string>? Log { get; init; }

    /// <summary>Finer entries are dropped.</summary>
    public RuntimeLogLevel LogLevel { get; init; } = RuntimeLogLevel.Warning;
}

/// <summary>
/// All of Karst within this process. Name it as <see cref="Connection.Local"/>, and keep it for as
/// long as you play. Any thread may use it.
/// </summary>
public sealed unsafe class LocalRuntime : IDisposable
{
    // The library holds only a pointer to this, so the field keeps it from being collected.
    private static readonly LogCallback Log = OnLog;

    /// <summary>Locks and opens the folder, if there is one, and starts the threads.</summary>
    /// <exception cref="KarstException">
    /// The code is Conflict if the folder is in use, and Storage if it cannot be used.
    /// </exception>
    public LocalRuntime(LocalOptions? options = null)
    {
        options ??= new LocalOptions();
        using var arena = new Arena();
        var def = new karst_local_def
        {
            size = (uint)sizeof(karst_local_def),
            workers = Units.CountIn(options.Workers, nameof(options.Workers)),
            folder = arena.Text(options.Folder),
            must_exist = options.MustExist ? 1u : 0,
            memory_mb = Units.CountIn(options.MemoryMb, nameof(options.MemoryMb)),
            disk_cache_mb = Units.CountIn(options.DiskCacheMb, nameof(options.DiskCacheMb)),
            log_level = options.LogLevel,
            upstream = options.Upstream is null ? null : options.Upstream.ToNative(arena),
            accept_loss = options.AcceptLoss ? 1u : 0,
            asset_memory_mb = Units.CountIn(options.AssetMemoryMb, nameof(options.AssetMemoryMb)),
            asset_folder = arena.Text(options.AssetFolder),
        };
        GCHandle log = GCHandle.Alloc(options.Log);
        def.log = options.Log is null ? IntPtr.Zero : Marshal.GetFunctionPointerForDelegate(Log);
        def.log_context = GCHandle.ToIntPtr(log);
        IntPtr local;
        karst_local_error error = default;
        ErrorCode status = C.karst_local_open(&def, &local, &error);
        if (status != ErrorCode.Ok)
            log.Free();
        KarstException.Check(status, &error);
        Handle = new Handle(nameof(LocalRuntime), local, pointer =>
        {
            C.karst_local_close(pointer);
            log.Free();
        });
    }

    [UnmanagedFunctionPointer(CallingConvention.Cdecl)]
    private delegate void LogCallback(IntPtr context, RuntimeLogLevel level, IntPtr message);

    /// <summary>Why a hybrid is not connected to its server, or null while it is.</summary>
    public KarstException? UpstreamError
    {
        get
        {
            using Lease local = Handle.Borrow();
            karst_local_error error = default;
            ErrorCode status = C.karst_local_upstream_status(local.Pointer, &error);
            return status == ErrorCode.Ok ? null : KarstException.Of(status, &error);
        }
    }

    internal Handle Handle { get; }

    /// <summary>Gives a hybrid the token to connect with once the old one has expired.</summary>
    public void SetToken(string token)
    {
        using var arena = new Arena();
        KarstException.Check(C.karst_local_set_token(arena.Borrow(Handle), arena.Text(token)));
    }

    /// <summary>
    /// Stops the threads and unlocks the folder. Every edit that was answered is already saved.
    /// Clients and streams that remain lose their connection.
    /// </summary>
    public void Dispose() => Handle.Dispose();

    [MonoPInvokeCallback(typeof(LogCallback))]
    private static void OnLog(IntPtr context, RuntimeLogLevel level, IntPtr message)
    {
        try
        {
            var log = (Action<RuntimeLogLevel, string>)GCHandle.FromIntPtr(context).Target!;
            log(level, Read.Text((byte*)message));
        }
        catch (Exception)
        {
            // An exception that crossed into C would end the process.
        }
    }
}
