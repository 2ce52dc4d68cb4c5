using System.Runtime.ExceptionServices;
using System.Runtime.InteropServices;
using AOT;

namespace Karst.Native;

/// <summary>Serves the callbacks of one blocking call that makes or exports a world.</summary>
internal sealed unsafe class Transfer(
    Pump pump, Stream? output, IProgress<double>? progress, CancellationToken token)
{
    // The library holds only pointers to these, so the fields keep them from being collected.
    private static readonly ProgressCallback Progress = OnProgress;
    private static readonly WriteCallback Write = OnWrite;

    // An exception must not cross C, so it waits here until the call has returned.
    private ExceptionDispatchInfo? failure;

    public delegate ErrorCode Call(IntPtr context, karst_local_error* error);

    [UnmanagedFunctionPointer(CallingConvention.Cdecl)]
    private delegate int ProgressCallback(IntPtr context, ulong done, ulong total);

    [UnmanagedFunctionPointer(CallingConvention.Cdecl)]
    private delegate int WriteCallback(IntPtr context, IntPtr bytes, nuint size);

    public static IntPtr ProgressPointer => Marshal.GetFunctionPointerForDelegate(Progress);

    public static IntPtr WritePointer => Marshal.GetFunctionPointerForDelegate(Write);

    public ErrorCode Run(Call call)
    {
        karst_local_error error = default;
        GCHandle context = GCHandle.Alloc(this);
        ErrorCode status = call(GCHandle.ToIntPtr(context), &error);
        context.Free();
        failure?.Throw();
        if (status == ErrorCode.Cancelled && pump.IsStopping)
            throw Pump.Disposed();
        KarstException.Check(status, &error);
        return status;
    }

    [MonoPInvokeCallback(typeof(ProgressCallback))]
    private static int OnProgress(IntPtr context, ulong done, ulong total) =>
        Of(context).Serve((double)done / total, default);

    [MonoPInvokeCallback(typeof(WriteCallback))]
    private static int OnWrite(IntPtr context, IntPtr bytes, nuint size) =>
        Of(context).Serve(null, new ReadOnlySpan<byte>((void*)bytes, (int)size));

    private static Transfer Of(IntPtr context) => (Transfer)GCHandle.FromIntPtr(context).Target!;

    /// <summary>Reports the share that is done, or else writes. It gives 1 to stop.</summary>
    private int Serve(double? share, ReadOnlySpan<byte> bytes)
    {
        try
        {
            if (share is null)
            {
                output!.Write(bytes);
                return 0;
            }
            progress?.Report(share.Value);
            return token.IsCancellationRequested || pump.IsStopping ? 1 : 0;
        }
        catch (Exception error)
        {
            failure = ExceptionDispatchInfo.Capture(error);
            return 1;
        }
    }
}
