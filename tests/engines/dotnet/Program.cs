using System;
using System.Linq;
using System.Runtime.InteropServices;
using System.Threading;
using System.Threading.Tasks;
using Karst;
using static Check;

/// <summary>Runs one check, in the current folder: `Checks NAME [ADDRESS [TOKEN]]`.</summary>
static class Program
{
    static void Main(string[] args)
    {
        var server = new Connection
        {
            Convention = Convention.Unity,
            Address = args.ElementAtOrDefault(1),
            Token = args.ElementAtOrDefault(2),
        };
        switch (args[0])
        {
            case "describe": Interop.Describe(); break;
            case "interop": Interop.IsFitForAheadOfTime(); break;
            case "worlds": Locally(Requests.Worlds); break;
            case "layouts": Locally(Requests.Layouts); break;
            case "brushes": Locally(Requests.Brushes); break;
            case "history": Locally(Requests.History); break;
            case "queries": Locally(Requests.Queries); break;
            case "tiles": Locally(Requests.Tiles); break;
            case "faults": Locally(Requests.Faults); break;
            case "conventions": Locally(Requests.Conventions); break;
            case "streams": Locally(Streams.Contents); break;
            case "garbage": Locally(Streams.Garbage); break;
            case "hybrid": Streams.Hybrid(server); break;
            case "disposal": Lifetimes.AnyOrder(); break;
            case "silence": Lifetimes.Silence(); break;
            case "waiting": Locally(Lifetimes.EndlessWait); break;
            case "loss": Lifetimes.Loss(); break;
            case "finalizers": Lifetimes.Finalizers(); break;
            case "threads": Locally(Lifetimes.Threads); break;
            case "unity": UnityScript.Run(); break;
            default: throw new ArgumentException($"there is no check '{args[0]}'");
        }
    }

    static void Locally(Action<KarstClient, Connection> check)
    {
        using var local = new LocalRuntime();
        var connection = new Connection { Local = local, Convention = Convention.Unity };
        using var client = new KarstClient(connection);
        CreateFlat(client);
        check(client, connection);
    }
}

static class Check
{
    public static readonly TimeSpan Patience = TimeSpan.FromSeconds(30);

    /// <summary>The ground is level, at a height of 2 voxels, with a prop every few metres.</summary>
    public const string FlatLayout =
        "strates: [{archetype: custom, height: 2, props: [{name: oak, spacing: 16, density: 1}]}]";

    public static WorldInfo CreateFlat(KarstClient client) =>
        Done(client.CreateWorldAsync("flat", new() { Layout = Layout.Compile(FlatLayout) }));

    /// <summary>Debian's Mono lacks the standard indexer of a read-only span.</summary>
    public static float FirstHeight(TileMesh mesh) => MemoryMarshal.GetReference(mesh.Positions[..1]).Y;

    public static void That(bool isTrue, string what)
    {
        if (!isTrue)
            throw new InvalidOperationException($"it is not true that {what}");
    }

    public static void Equal<T>(T found, T expected) =>
        That(Equals(found, expected), $"{found} is {expected}");

    public static void Near(double found, double expected, double within = 0.02) =>
        That(Math.Abs(found - expected) <= within, $"{found} is about {expected}");

    public static void Near(Double3 found, Double3 expected, double within = 0.02) =>
        That((found - expected).Length <= within, $"{found} is about {expected}");

    public static void Done(Task task)
    {
        That(((IAsyncResult)task).AsyncWaitHandle.WaitOne(Patience), "a task ends");
        task.GetAwaiter().GetResult();
    }

    public static T Done<T>(Task<T> task)
    {
        Done((Task)task);
        return task.Result;
    }

    public static void Until(Func<bool> condition, string what)
    {
        for (DateTime end = DateTime.UtcNow + Patience; !condition(); Thread.Sleep(1))
            That(DateTime.UtcNow < end, what);
    }

    public static T Throws<T>(Action action) where T : Exception
    {
        try
        {
            action();
        }
        catch (T error)
        {
            return error;
        }
        throw new InvalidOperationException($"there was no {typeof(T).Name}");
    }

    public static KarstException Fails(ErrorCode code, string cause, Action action)
    {
        KarstException error = Throws<KarstException>(action);
        That(error.Code == code && error.Message.Contains(cause), $"'{error}' is {code}: {cause}");
        return error;
    }

    public static void Fails(ErrorCode code, string cause, Task task) =>
        Fails(code, cause, () => Done(task));
}
