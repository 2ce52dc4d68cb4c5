using Karst.Native;

namespace Karst;

/// <summary>
/// One step of an edit. Start with a shape, such as <see cref="Sphere"/>, and set what else the op
/// takes. What neither the op nor the shape uses must stay 0.
/// </summary>
public record struct Stroke
{
    /// <summary>What it does.</summary>
    public StrokeOp Op { get; set; }

    /// <summary>Where it acts.</summary>
    public StrokeShape Shape { get; set; }

    /// <summary>The middle of the shape, or one end of a capsule.</summary>
    public Double3 Center { get; set; }

    /// <summary>A capsule's other end.</summary>
    public Double3 End { get; set; }

    /// <summary>All shapes but a box have this. A cone has it at its bottom.</summary>
    public double Radius { get; set; }

    /// <summary>A box's sides, along the engine's axes.</summary>
    public Double3 Size { get; set; }

    /// <summary>A cylinder's or a cone's length, which is upright unless it is turned.</summary>
    public double Height { get; set; }

    /// <summary>A cone's radius at its top.</summary>
    public double TopRadius { get; set; }

    /// <summary>The first turn, in degrees. It lowers the side toward Karst's -y.</summary>
    public double Roll { get; set; }

    /// <summary>The second turn, in degrees. It lowers the end toward +x.</summary>
    public double Pitch { get; set; }

    /// <summary>The last turn, in degrees anticlockwise as seen from above.</summary>
    public double Yaw { get; set; }

    /// <summary>
    /// A sculpt moves the surface out by this length, of at most 8 voxels either way. For smoothing
    /// and flattening it is a share from 0 to 1, which the methods that make shapes set to 1.
    /// </summary>
    public double Strength { get; set; }

    /// <summary>The id for a fill or a paint. 0 stands for the generated material.</summary>
    public byte Material { get; set; }

    /// <summary>Unless it is null or empty, only the materials with these ids change.</summary>
    public IReadOnlyList<byte>? Affects { get; set; }

    /// <summary>If set, a fill leaves what is solid as it is.</summary>
    public bool OnlyAir { get; set; }

    /// <summary>A flatten's plane faces this way. The default is the shape's own up.</summary>
    public Double3 Normal { get; set; }

    /// <summary>Unless it is 0, paint goes no deeper under the surface than this.</summary>
    public double Depth { get; set; }

    /// <summary>Unless it is 0, clearing removes only the prop with this id.</summary>
    public ulong Prop { get; set; }

    /// <summary>Makes a stroke with a sphere.</summary>
    public static Stroke Sphere(StrokeOp op, Double3 center, double radius) =>
        Start(op, StrokeShape.Sphere, center) with { Radius = radius };

    /// <summary>Makes a stroke with a box.</summary>
    public static Stroke Box(StrokeOp op, Double3 center, Double3 size) =>
        Start(op, StrokeShape.Box, center) with { Size = size };

    /// <summary>Makes a stroke with a capsule.</summary>
    public static Stroke Capsule(StrokeOp op, Double3 start, Double3 end, double radius) =>
        Start(op, StrokeShape.Capsule, start) with { End = end, Radius = radius };

    /// <summary>Makes a stroke with a cylinder.</summary>
    public static Stroke Cylinder(StrokeOp op, Double3 center, double radius, double height) =>
        Start(op, StrokeShape.Cylinder, center) with { Radius = radius, Height = height };

    /// <summary>Makes a stroke with a cone, whose centre is halfway up.</summary>
    public static Stroke Cone(StrokeOp op, Double3 center, double radius, double height) =>
        Start(op, StrokeShape.Cone, center) with { Radius = radius, Height = height };

    internal static unsafe Stroke Of(karst_stroke2* stroke, Units units)
    {
        List<byte>? affects = null;
        for (int id = 0; id <= byte.MaxValue; id++)
        {
            if ((stroke->affects[id / 8] >> (id % 8) & 1) != 0)
                (affects ??= []).Add((byte)id);
        }
        return new Stroke
        {
            Op = stroke->op,
            Shape = stroke->shape,
            Center = units.PointOut(stroke->center),
            End = units.PointOut(stroke->end),
            Radius = units.LengthOut(stroke->radius),
            Size = units.SizeOut(stroke->size),
            Height = units.LengthOut(stroke->height),
            TopRadius = units.LengthOut(stroke->top_radius),
            Roll = Units.AngleOut(stroke->roll),
            Pitch = Units.AngleOut(stroke->pitch),
            Yaw = Units.AngleOut(stroke->yaw),
            Strength = stroke->strength * StrengthUnit(stroke->op, units) / C.KARST_UNIT,
            Material = (byte)stroke->material,
            Affects = affects,
            OnlyAir = stroke->only == C.KARST_ONLY_AIR,
            Normal = units.DirectionOut(stroke->normal[0], stroke->normal[1], stroke->normal[2]),
            Depth = units.LengthOut(stroke->depth),
            Prop = stroke->prop,
        };
    }

    internal readonly unsafe karst_stroke2 ToNative(Units units)
    {
        var stroke = new karst_stroke2
        {
            op = Op,
            shape = Shape,
            center = units.PointIn(Center, nameof(Center)),
            end = units.PointIn(End, nameof(End)),
            radius = units.LengthIn(Radius, nameof(Radius)),
            height = units.LengthIn(Height, nameof(Height)),
            top_radius = units.LengthIn(TopRadius, nameof(TopRadius)),
            roll = Units.AngleIn(Roll, nameof(Roll)),
            pitch = Units.AngleIn(Pitch, nameof(Pitch)),
            yaw = Units.AngleIn(Yaw, nameof(Yaw)),
            strength = Units.FractionIn(Strength / StrengthUnit(Op, units), nameof(Strength)),
            material = Material,
            only = OnlyAir ? C.KARST_ONLY_AIR : 0,
            depth = units.LengthIn(Depth, nameof(Depth)),
            prop = Prop,
        };
        units.SizeIn(Size, stroke.size, nameof(Size));
        units.DirectionIn(Normal, stroke.normal, nameof(Normal));
        foreach (byte id in Affects ?? [])
            stroke.affects[id / 8] |= (byte)(1 << (id % 8));
        return stroke;
    }

    private static double StrengthUnit(StrokeOp op, Units units) =>
        op == StrokeOp.Sculpt ? units.PerVoxel : 1;

    /// <summary>A sculpt gets no strength here, since its unit depends on the convention.</summary>
    private static Stroke Start(StrokeOp op, StrokeShape shape, Double3 center) => new()
    {
        Op = op,
        Shape = shape,
        Center = center,
        Strength = op is StrokeOp.Smooth or StrokeOp.Flatten ? 1 : 0,
    };
}
