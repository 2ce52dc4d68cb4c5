using System.Numerics;
using Karst.Native;

namespace Karst;

/// <summary>A position or a direction. Floats would be too coarse far from the origin.</summary>
public readonly record struct Double3(double X, double Y, double Z)
{
    /// <summary>The distance from the origin.</summary>
    public double Length => Math.Sqrt(X * X + Y * Y + Z * Z);

    /// <summary>Widens a vector.</summary>
    public static implicit operator Double3(Vector3 v) => new(v.X, v.Y, v.Z);

    /// <summary>Narrows to floats. Far out, subtract your own origin first.</summary>
    public static explicit operator Vector3(Double3 v) => new((float)v.X, (float)v.Y, (float)v.Z);

    /// <summary>Adds two vectors.</summary>
    public static Double3 operator +(Double3 a, Double3 b) => new(a.X + b.X, a.Y + b.Y, a.Z + b.Z);

    /// <summary>Subtracts a vector.</summary>
    public static Double3 operator -(Double3 a, Double3 b) => new(a.X - b.X, a.Y - b.Y, a.Z - b.Z);

    /// <summary>Scales a vector.</summary>
    public static Double3 operator *(Double3 v, double by) => new(v.X * by, v.Y * by, v.Z * by);

    /// <summary>Gives the three numbers in parentheses.</summary>
    public override string ToString() => FormattableString.Invariant($"({X}, {Y}, {Z})");
}

/// <summary>
/// Names a tile of 32 cells cubed, each 2^Lod voxels wide. Keys go by Karst's axes in every
/// convention.
/// </summary>
public readonly record struct TileKey(int Lod, int X, int Y, int Z)
{
    internal static TileKey Of(karst_tile_key key) => new(key.lod, key.x, key.y, key.z);

    internal karst_tile_key ToNative() => new() { lod = Lod, x = X, y = Y, z = Z };
}

/// <summary>An upright box between two opposite corners. It is widened to whole voxels.</summary>
public readonly record struct Region(Double3 Low, Double3 High)
{
    internal static unsafe Region Of(karst_region region, Units units)
    {
        int* low = region.low, high = region.high;
        return Ordered(
            units.Convention.FromVoxels(new Double3(low[0], low[1], low[2])),
            units.Convention.FromVoxels(new Double3(high[0] + 1, high[1] + 1, high[2] + 1)));
    }

    internal unsafe karst_region ToNative(Units units)
    {
        karst_point a = units.PointIn(Low, "a region"), b = units.PointIn(High, "a region");
        karst_region region = default;
        (region.low[0], region.high[0]) = Voxels(a.x, b.x);
        (region.low[1], region.high[1]) = Voxels(a.y, b.y);
        (region.low[2], region.high[2]) = Voxels(a.z, b.z);
        return region;
    }

    /// <summary>Gives the first and last voxel that a stretch touches, and at least one.</summary>
    private static (int, int) Voxels(long a, long b)
    {
        int first = (int)Math.Floor((double)Math.Min(a, b) / C.KARST_UNIT);
        int end = (int)Math.Ceiling((double)Math.Max(a, b) / C.KARST_UNIT);
        return (first, Math.Max(first, end - 1));
    }

    private static Region Ordered(Double3 a, Double3 b) => new(
        new Double3(Math.Min(a.X, b.X), Math.Min(a.Y, b.Y), Math.Min(a.Z, b.Z)),
        new Double3(Math.Max(a.X, b.X), Math.Max(a.Y, b.Y), Math.Max(a.Z, b.Z)));
}

/// <summary>Converts places between an engine's space and Karst's voxels.</summary>
public static unsafe class Conventions
{
    /// <summary>Gives the place that the karst command and the JSON routes would name.</summary>
    public static Double3 ToVoxels(this Convention convention, Double3 position)
    {
        Check(C.karst_position_from_engine(convention, &position, &position));
        return position;
    }

    /// <summary>Gives a place in the engine's space.</summary>
    public static Double3 FromVoxels(this Convention convention, Double3 voxels)
    {
        Check(C.karst_position_to_engine(convention, &voxels, &voxels));
        return voxels;
    }

    /// <summary>Finds the tile that holds a position in the engine's space.</summary>
    public static TileKey TileAt(this Convention convention, Double3 position, int lod = 0)
    {
        karst_tile_key key;
        KarstException.Check(C.karst_tile_at(convention, &position, lod, &key));
        return TileKey.Of(key);
    }

    private static void Check(ErrorCode status) =>
        KarstException.Check(status, "there is no such convention");
}
