using Karst.Native;

namespace Karst;

/// <summary>What a <see cref="TileStream"/> carries.</summary>
public sealed record StreamOptions
{
    /// <summary>It may have Water and Lean, for all tiles.</summary>
    public TileOptions With { get; init; }

    /// <summary>Tiles of this many LODs, from 0 on and at most 3, come with their props.</summary>
    public int PropLods { get; init; }

    /// <summary>Edits this near come as <see cref="StreamEvent.Edits"/> too. With 0, none do.</summary>
    public double EventRadius { get; init; }

    /// <summary>This many bytes are sent ahead of your polling. The default is 256 KiB.</summary>
    public int WindowBytes { get; init; }
}

/// <summary>
/// A place around which a stream holds the ground at LOD 0, as for collision. The radius is at most 64 m.
/// </summary>
public readonly record struct Anchor(Double3 Position, double Radius);

/// <summary>A camera that a stream follows. A 0 stands for the default, but in Forward.</summary>
public record struct StreamCamera
{
    /// <summary>Where it is.</summary>
    public Double3 Position { get; set; }

    /// <summary>Where it looks. It may have any length but 0.</summary>
    public Double3 Forward { get; set; }

    /// <summary>How far it moves in a second, for <see cref="LookAhead"/>.</summary>
    public Double3 Velocity { get; set; }

    /// <summary>Degrees from top to bottom, 10 to 150. The default is 60.</summary>
    public double FieldOfView { get; set; }

    /// <summary>Width over height. The default is 16/9.</summary>
    public double Aspect { get; set; }

    /// <summary>In pixels. The default is 1,080.</summary>
    public double ScreenHeight { get; set; }

    /// <summary>The pixels that a cell may cover. The default is 8.</summary>
    public double PixelError { get; set; }

    /// <summary>How far it sees. The default is 2 km.</summary>
    public double Distance { get; set; }

    /// <summary>Ground this near has full detail even behind it. The default is 32 m.</summary>
    public double RearRadius { get; set; }

    /// <summary>Decoded meshes take roughly this much at most. The default is no limit.</summary>
    public ulong BudgetBytes { get; set; }

    /// <summary>If set, ground is fetched ahead of a moving camera.</summary>
    public bool LookAhead { get; set; }

    /// <summary>If set, ground that cannot be seen stays coarse.</summary>
    public bool Occlusion { get; set; }

    internal readonly unsafe karst_camera ToNative(Units units) => new()
    {
        size = (uint)sizeof(karst_camera),
        look_ahead = LookAhead ? 1u : 0,
        position = units.Convention.ToVoxels(Position),
        forward = units.TurnIn(Forward),
        velocity = units.Convention.ToVoxels(Velocity),
        fov = FieldOfView,
        aspect = Aspect,
        screen_height = ScreenHeight,
        pixel_error = PixelError,
        distance = Distance / units.PerVoxel,
        rear_radius = RearRadius / units.PerVoxel,
        budget_bytes = BudgetBytes,
        occlusion = Occlusion ? 1u : 0,
    };
}
