using System.Runtime.InteropServices;

namespace Karst.Native;

/// <summary>Copies what the library hands out, so that no caller sees native memory.</summary>
internal static unsafe class Read
{
    public static string Text(byte* text) => Marshal.PtrToStringUTF8((IntPtr)text) ?? "";

    public static byte[] Bytes(byte* bytes, nuint size) =>
        new ReadOnlySpan<byte>(bytes, checked((int)size)).ToArray();

    public static T[] List<T>(uint count, Func<int, T> item)
    {
        T[] items = count == 0 ? [] : new T[count];
        for (int i = 0; i < items.Length; i++)
            items[i] = item(i);
        return items;
    }
}

/// <summary>An array that is filled again and again, and allocates only to grow.</summary>
internal sealed class Reused<T>
{
    private T[] items = [];
    private int count;

    public Span<T> Span => items.AsSpan(0, count);

    public ArraySegment<T> Segment => new(items, 0, count);

    /// <summary>Sets the length. What the array held is lost.</summary>
    public Span<T> Resize(uint length)
    {
        if (length > items.Length)
            items = new T[Math.Max(length, 2L * items.Length)];
        count = (int)length;
        return Span;
    }
}
