using System.Runtime.InteropServices;
using System.Text;

namespace Karst.Native;

/// <summary>Holds the arguments of one call in native memory, until it is disposed.</summary>
internal sealed unsafe class Arena : IDisposable
{
    private readonly List<IntPtr> blocks = [];
    private readonly List<Lease> leases = [];

    /// <summary>Gives room for items, which is zeroed.</summary>
    public T* Take<T>(int count) where T : unmanaged
    {
        blocks.Add(Marshal.AllocHGlobal(checked((nint)count * sizeof(T) + 1)));
        var items = (T*)blocks[^1];
        new Span<T>(items, count).Clear();
        return items;
    }

    public T* One<T>(T item) where T : unmanaged
    {
        T* copy = Take<T>(1);
        *copy = item;
        return copy;
    }

    public byte* Bytes(ReadOnlySpan<byte> bytes)
    {
        byte* copy = Take<byte>(bytes.Length);
        bytes.CopyTo(new Span<byte>(copy, bytes.Length));
        return copy;
    }

    /// <summary>Gives a C string in UTF-8, or null for null.</summary>
    public byte* Text(string? text)
    {
        if (text is null)
            return null;
        // C would stop there, and so might name another world or file.
        if (text.Contains('\0'))
            throw new KarstException(ErrorCode.BadRequest, "a string holds a NUL character");
        int size = Encoding.UTF8.GetByteCount(text);
        byte* copy = Take<byte>(size + 1);
        Encoding.UTF8.GetBytes(text, new Span<byte>(copy, size));
        return copy;
    }

    /// <summary>Keeps an object of the library alive for as long as the arguments.</summary>
    public IntPtr Borrow(Handle handle)
    {
        leases.Add(handle.Borrow());
        return leases[^1].Pointer;
    }

    public void Dispose()
    {
        blocks.ForEach(Marshal.FreeHGlobal);
        leases.ForEach(lease => lease.Dispose());
        blocks.Clear();
        leases.Clear();
    }
}
