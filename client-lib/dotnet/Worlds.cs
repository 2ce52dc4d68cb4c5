using Karst.Native;

namespace Karst;

/// <summary>What a new world is made of. Give a preset or a layout, or neither.</summary>
public sealed record WorldOptions
{
    /// <summary>The seed.</summary>
    public ulong Seed { get; init; }

    /// <summary>The name of one of <see cref="Layout.ListPresets"/>.</summary>
    public string? Preset { get; init; }

    /// <summary>Your own terrain. Its assets are uploaded first.</summary>
    public Layout? Layout { get; init; }

    /// <summary>If set, the world is deleted when this client's connection ends.</summary>
    public bool Temporary { get; init; }
}

/// <summary>How a fork differs from its source. What is not given is the source's.</summary>
public sealed record ForkOptions
{
    /// <summary>The fork has the source's edits up to this revision.</summary>
    public ulong? Revision { get; init; }

    /// <summary>The edits are made again on the ground of this seed.</summary>
    public ulong? Seed { get; init; }

    /// <summary>The edits are made again on the ground of this preset.</summary>
    public string? Preset { get; init; }

    /// <summary>The same for a layout. Put its assets first.</summary>
    public Layout? Layout { get; init; }

    /// <summary>If set, the fork is deleted when this client's connection ends.</summary>
    public bool Temporary { get; init; }
}

/// <summary>An entry of a world's palette.</summary>
/// <param name="Name">Its name in the layout.</param>
/// <param name="Color">It is sRGB, as 0xRRGGBB.</param>
/// <param name="IsIndestructible">If set, only a restore changes it.</param>
public sealed record TerrainMaterial(string Name, uint Color, bool IsIndestructible);

/// <summary>One of the layers of a world.</summary>
/// <param name="Name">Its name in the layout.</param>
/// <param name="Archetype">The kind of terrain in it.</param>
/// <param name="Bottom">The height at which it begins.</param>
/// <param name="Top">The height at which it ends, unless it is open to the sky.</param>
/// <param name="IsOpenToSky">If set, it goes on above its top.</param>
/// <param name="WaterLevel">The height of its water, if it has one level.</param>
/// <param name="Landing">The height of its floor at the origin.</param>
public sealed record Strate(
    string Name, string Archetype, double Bottom, double Top, bool IsOpenToSky, double? WaterLevel,
    double Landing);

/// <summary>Only an admin's edits may come within 8 voxels of such a box.</summary>
public sealed record ProtectedBox(string Name, Region Region);

/// <summary>A world as it was when it was asked for.</summary>
public sealed class WorldInfo
{
    internal unsafe WorldInfo(karst_world_info* world, Units units)
    {
        Name = Read.Text(world->name);
        Id = world->id;
        TerrainId = world->terrain_id;
        Seed = world->withheld == 0 ? world->seed : null;
        Revision = world->revision;
        Digest = world->digest;
        WasCreated = world->created != 0;
        IsTemporary = world->temporary != 0;
        TrimmedBefore = world->trimmed_before;
        Palette = Read.List(world->palette_count, i => MaterialOf(world->palette + i));
        Strates = Read.List(world->strate_count, i => StrateOf(world->strates + i, units));
    }

    /// <summary>The name by which requests call it.</summary>
    public string Name { get; }

    /// <summary>This tells it from an earlier or later world of its name.</summary>
    public Hash Id { get; }

    /// <summary>Worlds with equal terrain ids have equal ground before their edits.</summary>
    public Hash TerrainId { get; }

    /// <summary>It is null if the token may not replicate.</summary>
    public ulong? Seed { get; }

    /// <summary>The number of its edits.</summary>
    public ulong Revision { get; }

    /// <summary>A checksum of its edited ground.</summary>
    public ulong Digest { get; }

    /// <summary>Whether this very request made it from a preset, or as a fork.</summary>
    public bool WasCreated { get; }

    /// <summary>Whether it ends with the connection that made it.</summary>
    public bool IsTemporary { get; }

    /// <summary>The history starts with this edit if it was trimmed. Otherwise it is 0.</summary>
    public ulong TrimmedBefore { get; }

    /// <summary>The materials by id. Entry 0 is blank. A list of worlds has none.</summary>
    public IReadOnlyList<TerrainMaterial> Palette { get; }

    /// <summary>The layers from the top down. A list of worlds has none.</summary>
    public IReadOnlyList<Strate> Strates { get; }

    /// <summary>Gives the id of a material, for a <see cref="Stroke"/>.</summary>
    /// <exception cref="KarstException">The palette has no such material.</exception>
    public byte MaterialId(string name)
    {
        for (int id = 1; id < Palette.Count; id++)
        {
            if (Palette[id].Name == name)
                return (byte)id;
        }
        throw new KarstException(ErrorCode.BadRequest, $"'{Name}' has no material '{name}'");
    }

    private static unsafe TerrainMaterial MaterialOf(karst_material* material) =>
        new(Read.Text(material->name), material->color, material->indestructible != 0);

    private static unsafe Strate StrateOf(karst_strate_info* strate, Units units) => new(
        Read.Text(strate->name), Read.Text(strate->archetype), strate->bottom * units.PerVoxel,
        strate->top * units.PerVoxel, strate->open_sky != 0,
        strate->water == C.KARST_DRY ? null : units.LengthOut(strate->water),
        units.LengthOut(strate->landing));
}

/// <summary>Something for a game to put on the ground, such as a tree or a ruin.</summary>
/// <param name="Id">It stays the same for as long as the world does.</param>
/// <param name="Kind">Its name in the layout.</param>
/// <param name="Position">A point of the ground at LOD 0.</param>
/// <param name="Normal">That of the ground there.</param>
/// <param name="Yaw">Its turn about the normal, in degrees anticlockwise from above.</param>
/// <param name="Scale">1 is its natural size.</param>
/// <param name="Strate">An index of <see cref="WorldInfo.Strates"/>.</param>
public readonly record struct Prop(
    ulong Id, string Kind, Double3 Position, System.Numerics.Vector3 Normal, float Yaw, float Scale,
    int Strate)
{
    private const float NaturalScale = 65536;

    internal static unsafe Prop Of(karst_prop* prop, string kind, Units units) => new(
        prop->id, kind, units.PointOut(prop->position),
        units.DirectionOut(prop->normal[0], prop->normal[1], prop->normal[2]),
        (float)Units.AngleOut(prop->yaw), prop->scale / NaturalScale, prop->strate);

    internal static unsafe Prop[] ListOf(karst_prop* props, uint count, Units units) =>
        Read.List(count, i => Of(props + i, Read.Text(props[i].kind), units));
}
