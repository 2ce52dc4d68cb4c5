using System.Numerics;
using Karst.Native;

namespace Karst;

/// <summary>
/// A list of triangles that a <see cref="TileDecoder"/> fills. Use one again and again: it
/// allocates only to grow. The surface's vertices and indices come first, then the skirts'.
/// </summary>
public sealed class TileMesh
{
    private readonly Reused<Vector3> positions = new(), normals = new();
    private readonly Reused<byte> materials = new(), blendIds = new(), blendWeights = new();
    private readonly Reused<int> indices = new();

    /// <summary>The mesh is to be placed here.</summary>
    public Double3 Origin { get; private set; }

    /// <summary>They are from <see cref="Origin"/>.</summary>
    public ReadOnlySpan<Vector3> Positions => positions.Span;

    /// <summary>Each has length 1.</summary>
    public ReadOnlySpan<Vector3> Normals => normals.Span;

    /// <summary>Each vertex has one index of <see cref="WorldInfo.Palette"/>.</summary>
    public ReadOnlySpan<byte> Materials => materials.Span;

    /// <summary>Each triangle has three, wound so that the side in the air is the front.</summary>
    public ReadOnlySpan<int> Indices => indices.Span;

    /// <summary>With <see cref="MeshFinish.Blend"/>, each vertex has four material ids.</summary>
    public ReadOnlySpan<byte> BlendIds => blendIds.Span;

    /// <summary>The weights of <see cref="BlendIds"/>. A vertex's four add up to 255.</summary>
    public ReadOnlySpan<byte> BlendWeights => blendWeights.Span;

    /// <summary>This many vertices are the surface's.</summary>
    public int SurfaceVertexCount { get; private set; }

    /// <summary>This many indices are the surface's. Collision needs only those.</summary>
    public int SurfaceIndexCount { get; private set; }

    internal unsafe void Fill(karst_engine_mesh mesh, bool isBlended)
    {
        uint blendCount = isBlended ? C.KARST_BLEND_SLOTS * mesh.vertex_count : 0;
        Origin = mesh.origin;
        SurfaceVertexCount = (int)mesh.surface_vertex_count;
        SurfaceIndexCount = (int)mesh.surface_index_count;
        Copy(mesh.positions, mesh.vertex_count, positions);
        Copy(mesh.normals, mesh.vertex_count, normals);
        Copy(mesh.materials, mesh.vertex_count, materials);
        Copy(mesh.indices, mesh.index_count, indices);
        Copy(mesh.blend_ids, blendCount, blendIds);
        Copy(mesh.blend_weights, blendCount, blendWeights);
    }

    private static unsafe void Copy<T>(T* from, uint count, Reused<T> to) where T : unmanaged =>
        new ReadOnlySpan<T>(from, (int)count).CopyTo(to.Resize(count));
}
