using System.Text;
using Karst.Native;

namespace Karst;

/// <summary>
/// Checks tiles, and turns them into meshes, props and samples. It does one at a time, so give each
/// thread its own. Damaged bytes throw a <see cref="KarstException"/> with the code BadTile.
/// </summary>
public sealed unsafe class TileDecoder : IDisposable
{
    /// <summary>A brick has this many samples: 35 cubed, in Karst's axes with x fastest.</summary>
    public const int BrickSamples = C.KARST_BRICK_SAMPLES;

    private readonly Handle handle;
    private readonly Units units;
    private readonly object gate = new();
    // A layout has few kinds of prop, and their names are kept so that decoding makes no strings.
    private readonly List<(byte[] Utf8, string Name)> kinds = [];

    /// <summary>Makes a decoder whose results are in an engine's space.</summary>
    public TileDecoder(Convention convention)
    {
        units = new Units(convention);
        IntPtr decoder;
        KarstException.Check(C.karst_decoder_new(C.karst_isa_best(), &decoder));
        handle = new Handle(nameof(TileDecoder), decoder, pointer => C.karst_decoder_free(pointer));
    }

    private delegate ErrorCode Step<T>(
        TileDecoder self, IntPtr decoder, karst_tile_data* tile, T state);

    /// <summary>What is done to each mesh of ground.</summary>
    public MeshFinish Finish { get; set; }

    /// <summary>
    /// Triangles are merged while the surface moves by no more than this share of a cell, from 0
    /// to 1. At 0 none are.
    /// </summary>
    public double MaxError { get; set; }

    /// <summary>Fills a mesh with a tile's ground. It is empty for a tile of air.</summary>
    /// <param name="tile">It is packed or a bundle.</param>
    /// <param name="mesh">What it held is replaced.</param>
    /// <param name="skirts">The default is <see cref="TerrainTile.Skirts"/>.</param>
    public void DecodeMesh(in TerrainTile tile, TileMesh mesh, Faces? skirts = null)
    {
        if (MaxError is not (>= 0 and <= 1))
            throw new KarstException(ErrorCode.BadRequest, "MaxError must be from 0 to 1");
        karst_mesh_def def = MeshDef() with { skirt_mask = skirts ?? tile.Skirts };
        def.finish.options = Finish;
        def.finish.max_error = (uint)Units.FractionIn(MaxError, nameof(MaxError));
        mesh.Fill(default, false);
        Decode(tile, (mesh, def), static (_, decoder, data, state) =>
        {
            karst_engine_mesh* made;
            ErrorCode status = C.karst_decode_mesh(decoder, data, &state.def, &made);
            if (status == ErrorCode.Ok)
                state.mesh.Fill(*made, (state.def.finish.options & MeshFinish.Blend) != 0);
            return status;
        });
    }

    /// <summary>Fills a mesh with the surface of the water that came with a tile, if any.</summary>
    public void DecodeWater(in TerrainTile tile, TileMesh mesh)
    {
        mesh.Fill(default, false);
        Decode(tile, mesh, static (self, decoder, data, mesh) =>
        {
            karst_mesh_def def = self.MeshDef();
            karst_engine_mesh* made;
            ErrorCode status = C.karst_decode_water(decoder, data, &def, &made);
            if (status == ErrorCode.Ok)
                mesh.Fill(*made, false);
            return status;
        });
    }

    /// <summary>Replaces a list's contents with the props that came with a tile.</summary>
    public void DecodeProps(in TerrainTile tile, List<Prop> props)
    {
        props.Clear();
        Decode(tile, props, static (self, decoder, data, props) =>
        {
            karst_prop* found;
            uint count;
            ErrorCode status = C.karst_decode_props(decoder, data, &found, &count);
            for (uint i = 0; i < count; i++)
                props.Add(Prop.Of(found + i, self.KindOf(found[i].kind), self.units));
            return status;
        });
    }

    /// <summary>
    /// Writes <see cref="BrickSamples"/> densities in 1/256 cell. Negative is solid.
    /// </summary>
    public void DecodeDensity(in TerrainTile tile, Span<short> density)
    {
        fixed (short* target = density[..BrickSamples])
        {
            Decode(tile, (IntPtr)target, static (_, decoder, data, target) =>
            {
                short* samples;
                ErrorCode status = C.karst_decode_density(decoder, data, &samples);
                return CopyBrick(status, samples, target);
            }, skipsBlank: false);
        }
    }

    /// <summary>Writes <see cref="BrickSamples"/> material ids, with 0 for air.</summary>
    public void DecodeMaterials(in TerrainTile tile, Span<byte> materials)
    {
        fixed (byte* target = materials[..BrickSamples])
        {
            Decode(tile, (IntPtr)target, static (_, decoder, data, target) =>
            {
                byte* samples;
                ErrorCode status = C.karst_decode_materials(decoder, data, &samples);
                return CopyBrick(status, samples, target);
            }, skipsBlank: false);
        }
    }

    /// <summary>Frees the decoder's memory. The meshes that it filled stay as they are.</summary>
    public void Dispose() => handle.Dispose();

    private static ErrorCode CopyBrick<T>(ErrorCode status, T* from, IntPtr to) where T : unmanaged
    {
        if (status == ErrorCode.Ok)
            new Span<T>(from, BrickSamples).CopyTo(new Span<T>((T*)to, BrickSamples));
        return status;
    }

    private karst_mesh_def MeshDef() =>
        new() { size = (uint)sizeof(karst_mesh_def), convention = units.Convention };

    /// <summary>Runs a step while the decoder and the tile's bytes are both held.</summary>
    private void Decode<T>(in TerrainTile tile, T state, Step<T> step, bool skipsBlank = true)
    {
        lock (gate)
        {
            using Lease decoder = handle.Borrow();
            using TileStream.Hold hold = tile.Borrow();
            if (skipsBlank && tile.IsBlank)
                return;
            fixed (byte* bytes = tile.OwnBytes)
            {
                karst_tile_data data = tile.ToNative(bytes);
                ErrorCode status = step(this, decoder.Pointer, &data, state);
                KarstException.Check(status, status == ErrorCode.BadRequest
                    ? "the tile is of another product, or the skirts or the finish are unknown"
                    : null);
            }
        }
    }

    private string KindOf(byte* text)
    {
        int length = 0;
        while (text[length] != 0)
            length++;
        var utf8 = new ReadOnlySpan<byte>(text, length);
        foreach ((byte[] known, string name) in kinds)
        {
            if (utf8.SequenceEqual(known))
                return name;
        }
        // A decoder may serve world after world, and the search must stay short.
        if (kinds.Count == byte.MaxValue)
            kinds.Clear();
        kinds.Add((utf8.ToArray(), Encoding.UTF8.GetString(utf8)));
        return kinds[^1].Name;
    }
}
