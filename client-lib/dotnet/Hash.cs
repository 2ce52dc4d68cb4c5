using System.Buffers.Binary;

namespace Karst;

/// <summary>The 16 bytes of a hash or an id, as two little-endian halves.</summary>
public readonly record struct Hash(ulong First, ulong Second)
{
    /// <summary>Gives the 32 hexadecimal digits that the karst command prints.</summary>
    public override string ToString() =>
        $"{BinaryPrimitives.ReverseEndianness(First):x16}"
        + $"{BinaryPrimitives.ReverseEndianness(Second):x16}";
}
