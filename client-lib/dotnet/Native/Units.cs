using System.Numerics;

namespace Karst.Native;

/// <summary>Converts between an engine's space and the library's fixed point.</summary>
internal readonly unsafe struct Units
{
    private const double DirectionScale = 1 << 24;

    public Units(Convention convention)
    {
        Convention = convention;
        PerVoxel = convention.FromVoxels(new Double3(1, 0, 0)).Length;
    }

    public Convention Convention { get; }

    /// <summary>A voxel is this many of the engine's units long.</summary>
    public double PerVoxel { get; }

    public karst_point PointIn(Double3 position, string name)
    {
        Double3 voxels = Convention.ToVoxels(position);
        return new karst_point
        {
            x = Fix(voxels.X, C.KARST_WORLD_EDGE, name),
            y = Fix(voxels.Y, C.KARST_WORLD_EDGE, name),
            z = Fix(voxels.Z, C.KARST_WORLD_EDGE, name),
        };
    }

    public Double3 PointOut(karst_point point) =>
        Convention.FromVoxels(new Double3(point.x, point.y, point.z) * (1.0 / C.KARST_UNIT));

    public int LengthIn(double length, string name) => FractionIn(length / PerVoxel, name);

    public double LengthOut(long length) => length * PerVoxel / C.KARST_UNIT;

    /// <summary>Only 0 becomes 0, which often stands for a default.</summary>
    public static int FractionIn(double value, string name)
    {
        int fraction = (int)Fix(value, int.MaxValue / C.KARST_UNIT, name);
        return fraction != 0 ? fraction : Math.Sign(value);
    }

    public void SizeIn(Double3 size, int* sides, string name)
    {
        // Sides change places as the axes do, but must not take their signs.
        Double3 turned = TurnIn(size), signs = TurnIn(new Double3(1, 1, 1));
        sides[0] = LengthIn(turned.X * signs.X, name);
        sides[1] = LengthIn(turned.Y * signs.Y, name);
        sides[2] = LengthIn(turned.Z * signs.Z, name);
    }

    public Double3 SizeOut(int* sides)
    {
        Double3 size = PointOut(new karst_point { x = sides[0], y = sides[1], z = sides[2] });
        return new Double3(Math.Abs(size.X), Math.Abs(size.Y), Math.Abs(size.Z));
    }

    public void DirectionIn(Double3 direction, int* ratios, string name)
    {
        double length = Finite(direction.Length, name);
        Double3 turned = TurnIn(direction) * (length > 0 ? DirectionScale / length : 0);
        ratios[0] = (int)Math.Round(turned.X);
        ratios[1] = (int)Math.Round(turned.Y);
        ratios[2] = (int)Math.Round(turned.Z);
    }

    /// <summary>Gives a length of 1, unless all three are 0.</summary>
    public Vector3 DirectionOut(int x, int y, int z)
    {
        Double3 direction = new(x, y, z);
        KarstException.Check(C.karst_direction_to_engine(Convention, &direction, &direction));
        return (Vector3)(direction * (1 / Math.Max(direction.Length, 1)));
    }

    public Double3 TurnIn(Double3 direction)
    {
        KarstException.Check(C.karst_direction_from_engine(Convention, &direction, &direction));
        return direction;
    }

    public static uint AngleIn(double degrees, string name) =>
        (uint)((int)Math.Round(Finite(degrees, name) % 360 / 360 * C.KARST_TURN)
            & (C.KARST_TURN - 1));

    public static double AngleOut(uint angle) => angle * 360.0 / C.KARST_TURN;

    public static uint CountIn(int count, string name) => count >= 0
        ? (uint)count
        : throw new KarstException(ErrorCode.BadRequest, $"{name} is negative");

    /// <summary>An infinite time becomes 49 days, which is the most that C takes.</summary>
    public static uint MillisecondsIn(TimeSpan time, string name)
    {
        if (time == Timeout.InfiniteTimeSpan)
            return uint.MaxValue;
        if (time < TimeSpan.Zero)
            throw new KarstException(ErrorCode.BadRequest, $"{name} is negative");
        return (uint)Math.Min(Math.Ceiling(time.TotalMilliseconds), uint.MaxValue);
    }

    private static double Finite(double value, string name) => double.IsFinite(value)
        ? value
        : throw new KarstException(ErrorCode.BadRequest, $"{name} is not a finite number");

    private static long Fix(double value, int limit, string name) =>
        Math.Abs(Finite(value, name)) <= limit
            ? (long)Math.Round(value * C.KARST_UNIT)
            : throw new KarstException(ErrorCode.OutOfRange, $"{name} is far too large");
}
