using System.Numerics;
using Karst.Native;

namespace Karst;

/// <summary>A question about the ground. What its kind does not use is ignored.</summary>
public record struct Query
{
    /// <summary>What it asks.</summary>
    public QueryKind Kind { get; set; }

    /// <summary>The point, the ray's start, or the capsule's foot.</summary>
    public Double3 Position { get; set; }

    /// <summary>That of a ray or a sweep. It may have any length but 0.</summary>
    public Double3 Direction { get; set; }

    /// <summary>How far to look. 0 stands for 64 voxels, or more for a path.</summary>
    public double Distance { get; set; }

    /// <summary>The capsule's radius. 0 stands for 34 cm.</summary>
    public double Radius { get; set; }

    /// <summary>The capsule's height. 0 stands for 176 cm.</summary>
    public double Height { get; set; }

    /// <summary>A path leads here.</summary>
    public Double3 End { get; set; }

    /// <summary>The highest step that a path takes. 0 stands for 45 cm.</summary>
    public double Step { get; set; }

    /// <summary>The steepest slope that a path takes, in degrees. 0 stands for 44.</summary>
    public double Slope { get; set; }

    /// <summary>Unless it is 0, the capsule can walk this far away from a spawn.</summary>
    public double WayOut { get; set; }

    /// <summary>Asks whether a point is in rock.</summary>
    public static Query Point(Double3 position) =>
        new() { Kind = QueryKind.Point, Position = position };

    /// <summary>Asks for the first surface along a ray.</summary>
    public static Query Ray(Double3 from, Double3 direction, double distance) =>
        new() { Kind = QueryKind.Ray, Position = from, Direction = direction, Distance = distance };

    /// <summary>Asks whether the capsule is in rock.</summary>
    public static Query Overlap(Double3 foot) =>
        new() { Kind = QueryKind.Overlap, Position = foot };

    /// <summary>Asks how far the capsule can move.</summary>
    public static Query Sweep(Double3 foot, Double3 direction, double distance) =>
        Ray(foot, direction, distance) with { Kind = QueryKind.Sweep };

    /// <summary>Asks for a near place where the capsule can stand.</summary>
    public static Query Spawn(Double3 near, double distance = 0) =>
        new() { Kind = QueryKind.Spawn, Position = near, Distance = distance };

    /// <summary>Asks for a way that the capsule can walk.</summary>
    public static Query Path(Double3 from, Double3 to) =>
        new() { Kind = QueryKind.Path, Position = from, End = to };

    internal readonly unsafe karst_query2 ToNative(Units units)
    {
        var query = new karst_query2
        {
            kind = Kind,
            position = units.PointIn(Position, nameof(Position)),
            distance = units.LengthIn(Distance, nameof(Distance)),
            radius = units.LengthIn(Radius, nameof(Radius)),
            height = units.LengthIn(Height, nameof(Height)),
            end = units.PointIn(End, nameof(End)),
            step = units.LengthIn(Step, nameof(Step)),
            slope = Units.AngleIn(Slope, nameof(Slope)),
            way_out = units.LengthIn(WayOut, nameof(WayOut)),
        };
        units.DirectionIn(Direction, query.direction, nameof(Direction));
        return query;
    }
}

/// <summary>The answer to a <see cref="Query"/>.</summary>
/// <param name="Hit">Whether it hit, as <see cref="QueryKind"/> explains.</param>
/// <param name="Position">The hit, the deepest contact, or where the capsule stands.</param>
/// <param name="Normal">It points away from the rock, and is 0 from inside it.</param>
/// <param name="Distance">The distance to the hit, an overlap's depth or a path's length.</param>
/// <param name="Density">That at the query's position, as a length. Negative is solid.</param>
/// <param name="Material">The id of the rock that was hit, or 0.</param>
/// <param name="Strate">An index of <see cref="WorldInfo.Strates"/>.</param>
/// <param name="Biome">It is null if the strate has none.</param>
/// <param name="WaterLevel">The height of the surface above, if the position is in water.</param>
/// <param name="Outcome">How the search for a path ended.</param>
/// <param name="Points">A path's corners, between which the foot can move straight.</param>
/// <param name="Revision">The answer is true of the world at this revision.</param>
public sealed record Answer(
    bool Hit, Double3 Position, Vector3 Normal, double Distance, double Density, byte Material,
    int Strate, string? Biome, double? WaterLevel, PathOutcome Outcome,
    IReadOnlyList<Double3> Points, ulong Revision)
{
    internal static unsafe Answer Of(karst_event* reply, int index, Units units)
    {
        var answer = (karst_answer2*)((byte*)reply->answers2 + (nuint)index * reply->answer_size);
        return new Answer(
            answer->hit != 0, units.PointOut(answer->position),
            units.DirectionOut(answer->normal[0], answer->normal[1], answer->normal[2]),
            units.LengthOut(answer->distance), units.LengthOut(answer->density),
            (byte)answer->material, answer->strate,
            answer->biome == null ? null : Read.Text(answer->biome),
            answer->underwater == 0 ? null : units.LengthOut(answer->water_level), answer->outcome,
            Read.List(answer->point_count, i => units.PointOut(answer->points[i])),
            reply->revision);
    }
}
