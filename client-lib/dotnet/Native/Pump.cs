using System.Collections.Concurrent;

namespace Karst.Native;

/// <summary>Starts a request, or does all of it if it blocks and so leaves the id 0.</summary>
internal unsafe delegate ErrorCode Starter(IntPtr client, ulong* request);

internal unsafe delegate T Reader<T>(karst_event* reply);

/// <summary>One request, from the call that asks for it to the end of its task.</summary>
internal abstract unsafe class Request
{
    public Arena Arguments { get; } = new();
    public Starter Start { get; set; } = null!;
    public Action<IntPtr>? OnTile { get; init; }
    public CancellationToken Token { get; init; }
    public CancellationTokenRegistration Registration { get; set; }
    public ulong Id { get; set; }

    /// <summary>This keeps the client from being finalized while someone awaits it.</summary>
    public object? Owner { get; init; }

    /// <summary>The reply is null after a blocking call.</summary>
    public abstract void Succeed(karst_event* reply);

    public abstract void Fail(Exception error);
}

internal sealed unsafe class Request<T>(Reader<T> read) : Request
{
    // A caller's code must never run on the client's thread, where it would hold up all requests.
    private readonly TaskCompletionSource<T> source =
        new(TaskCreationOptions.RunContinuationsAsynchronously);

    public Task<T> Task => source.Task;

    public override void Succeed(karst_event* reply)
    {
        source.TrySetResult(read(reply));
        Registration.Dispose();
    }

    public override void Fail(Exception error)
    {
        if (Token.IsCancellationRequested && error is KarstException { Code: ErrorCode.Cancelled })
            source.TrySetCanceled(Token);
        else
            source.TrySetException(error);
        Registration.Dispose();
    }
}

/// <summary>
/// The thread that alone uses a karst_client. Other threads hand it requests through a queue, so
/// they never wait for the network.
/// </summary>
internal sealed unsafe class Pump
{
    // Nothing can wake karst_client_wait, so a new request may wait this long behind an open one.
    private const uint BusyMs = 1;
    // An idle client is polled this often, so that it pings and the server does not drop it.
    private const int IdleMs = 200;

    private readonly Handle handle;
    private readonly Thread thread;
    private readonly object gate = new();
    private readonly Queue<Request> queued = new(); // The gate guards this.
    private readonly ConcurrentQueue<Request> cancelled = new();
    private readonly Dictionary<ulong, Request> open = [];
    private volatile bool isStopping, isLost;

    public Pump(Handle handle)
    {
        this.handle = handle;
        thread = new Thread(Run) { IsBackground = true, Name = "Karst client" };
        thread.Start();
    }

    public bool IsStopping => isStopping;

    public bool IsLost => isLost;

    /// <summary>Takes over the request and its arguments, unless it throws.</summary>
    public void Add(Request request)
    {
        lock (gate)
        {
            if (isStopping)
                throw Disposed();
            request.Registration = request.Token.Register(() => cancelled.Enqueue(request));
            queued.Enqueue(request);
            Monitor.Pulse(gate);
        }
    }

    public void Stop(bool wait)
    {
        lock (gate)
        {
            isStopping = true;
            Monitor.Pulse(gate);
        }
        if (wait && Thread.CurrentThread != thread)
            thread.Join();
    }

    public static ObjectDisposedException Disposed() => new(nameof(KarstClient));

    private void Run()
    {
        try
        {
            using Lease client = handle.Borrow();
            while (!isStopping)
                Step(client.Pointer);
        }
        finally
        {
            // Unity's editor aborts threads when it reloads scripts, which also ends up here.
            Stop(wait: false);
            handle.Dispose();
            while (Next() is { } request)
            {
                request.Arguments.Dispose();
                request.Fail(Disposed());
            }
            foreach (Request request in open.Values)
                request.Fail(Disposed());
        }
    }

    private void Step(IntPtr client)
    {
        while (!isStopping && Next() is { } request)
            Start(client, request);
        while (cancelled.TryDequeue(out Request? request))
        {
            if (request.Id != 0)
                C.karst_client_cancel(client, request.Id);
        }
        karst_event* next = C.karst_client_wait(client, open.Count > 0 ? BusyMs : 0);
        if (next != null)
        {
            Deliver(next);
            return;
        }
        lock (gate)
        {
            if (open.Count == 0 && queued.Count == 0 && !isStopping)
                Monitor.Wait(gate, IdleMs);
        }
    }

    private Request? Next()
    {
        lock (gate)
            return queued.TryDequeue(out Request? request) ? request : null;
    }

    private void Start(IntPtr client, Request request)
    {
        try
        {
            if (request.Token.IsCancellationRequested)
                throw new KarstException(ErrorCode.Cancelled, null);
            ulong id = 0;
            ErrorCode status;
            using (request.Arguments)
                status = request.Start(client, &id);
            if (status != ErrorCode.Ok)
                throw new KarstException(status, Read.Text(C.karst_client_message(client)));
            if (id == 0)
                request.Succeed(null);
            else
                open.Add(request.Id = id, request);
        }
        catch (Exception error)
        {
            request.Arguments.Dispose();
            // A blocking call leaves the news of a lost connection unread. IsLost must be true
            // before the caller hears of the failure.
            for (karst_event* next; (next = C.karst_client_wait(client, 0)) != null;)
                Deliver(next);
            request.Fail(error);
        }
    }

    private void Deliver(karst_event* reply)
    {
        isLost |= reply->type == EventType.Disconnected;
        if (!open.TryGetValue(reply->request, out Request? request))
            return;
        try
        {
            if (reply->type == EventType.Done)
                open.Remove(reply->request);
            if (reply->status != ErrorCode.Ok)
                throw new KarstException(reply->status, Read.Text(reply->message));
            if (reply->type == EventType.Tile)
                request.OnTile?.Invoke((IntPtr)reply);
            else if (reply->type == EventType.Done)
                request.Succeed(reply);
        }
        catch (Exception error)
        {
            // One tile that fails ends its whole request.
            if (open.Remove(reply->request))
                cancelled.Enqueue(request);
            request.Fail(error);
        }
    }
}
