using System.Runtime.InteropServices;

namespace Karst.Native;

/// <summary>Owns an object of the C library, and frees it once no call is using it.</summary>
internal sealed class Handle : SafeHandle
{
    private readonly string owner;
    private readonly Action<IntPtr> free;
    // IsClosed stays false while any lease lasts, which is for ever if threads' leases overlap.
    private volatile bool isDisposed;

    /// <param name="owner">The public class that an ObjectDisposedException names.</param>
    /// <param name="pointer">The object.</param>
    /// <param name="free">It may be called on any thread, the finalizer's too.</param>
    public Handle(string owner, IntPtr pointer, Action<IntPtr> free) : base(IntPtr.Zero, true)
    {
        this.owner = owner;
        this.free = free;
        SetHandle(pointer);
    }

    public override bool IsInvalid => handle == IntPtr.Zero;

    /// <summary>Keeps the object, and all that it points to, until the lease is disposed.</summary>
    public Lease Borrow()
    {
        if (isDisposed)
            throw new ObjectDisposedException(owner);
        bool added = false;
        DangerousAddRef(ref added);
        return new Lease(this);
    }

    protected override void Dispose(bool disposing)
    {
        isDisposed = true;
        base.Dispose(disposing);
    }

    protected override bool ReleaseHandle()
    {
        free(handle);
        return true;
    }
}

/// <summary>The default lease holds nothing, and its pointer is null.</summary>
internal readonly struct Lease(Handle? handle) : IDisposable
{
    public IntPtr Pointer => handle?.DangerousGetHandle() ?? IntPtr.Zero;

    public void Dispose() => handle?.DangerousRelease();
}
