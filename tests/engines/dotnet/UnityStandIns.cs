// These have the names and signatures of the few parts of Unity that the manual's script uses. They
// show that it compiles and fills its buffers, and not that Unity accepts them.
using System;
using System.Collections.Generic;
using System.Linq;
using System.Runtime.InteropServices;
using Unity.Collections;
using UnityEngine.Rendering;

namespace Unity.Collections
{
    public struct NativeArray<T> where T : struct
    {
        internal byte[] Bytes;

        public Span<T> AsSpan() => MemoryMarshal.Cast<byte, T>(Bytes.AsSpan());
    }
}

namespace UnityEngine.Rendering
{
    public enum VertexAttribute { Position, Normal }

    public enum IndexFormat { UInt16, UInt32 }

    public record VertexAttributeDescriptor(VertexAttribute attribute, int dimension = 3, int stream = 0);

    public record SubMeshDescriptor(int indexStart, int indexCount);
}

namespace UnityEngine
{
    public struct Vector3
    {
        public float x, y, z;

        public Vector3(float x, float y, float z) => (this.x, this.y, this.z) = (x, y, z);
    }

    public class Object
    {
        internal bool IsDestroyed;

        public static void Destroy(Object obj) => obj.IsDestroyed = true;
    }

    public class Transform
    {
        public Vector3 position, forward;
        public Transform parent;

        public void SetParent(Transform parent) => this.parent = parent;
    }

    public class GameObject : Object
    {
        internal static readonly List<Component> Components = new();
        public readonly Transform transform = new();
        public string name;

        public GameObject(string name) => this.name = name;

        public T AddComponent<T>() where T : Component, new()
        {
            Components.Add(new T { gameObject = this });
            return (T)Components[^1];
        }
    }

    public class Component : Object
    {
        public GameObject gameObject = new("");

        public Transform transform => gameObject.transform;
    }

    public class MonoBehaviour : Component { }

    public class Material : Object { }

    public class Camera : Component { public static readonly Camera main = new(); }

    public class MeshRenderer : Component { public Material sharedMaterial; }

    public class MeshFilter : Component { public Mesh sharedMesh; }

    public class MeshCollider : Component { public Mesh sharedMesh; }

    public static class Application { public static string persistentDataPath => "."; }

    public static class Debug
    {
        public static void LogWarning(object message) => throw new Exception($"{message}");
    }

    public class Mesh : Object
    {
        internal System.Numerics.Vector3[] Positions, Normals;

        public static MeshDataArray AllocateWritableMeshData(int meshCount) => new();

        public static void ApplyAndDisposeWritableMeshData(MeshDataArray data, Mesh mesh)
        {
            mesh.Positions = data[0].GetVertexData<System.Numerics.Vector3>(0).AsSpan().ToArray();
            mesh.Normals = data[0].GetVertexData<System.Numerics.Vector3>(1).AsSpan().ToArray();
            int[] indices = data[0].GetIndexData<int>().AsSpan().ToArray();
            Check.Equal(indices.Length, data[0].SubMesh.indexCount);
            Check.That(indices.Max() > 0 && indices.Max() < mesh.Positions.Length, "indices fit");
        }

        public void RecalculateBounds() { }

        public class MeshDataArray
        {
            readonly MeshData only = new();

            public MeshData this[int index] => only;
        }

        public class MeshData
        {
            public int subMeshCount;
            internal SubMeshDescriptor SubMesh;
            readonly byte[][] streams = new byte[4][];
            byte[] indices;

            public void SetVertexBufferParams(int count, params VertexAttributeDescriptor[] attributes)
            {
                foreach (VertexAttributeDescriptor attribute in attributes)
                    streams[attribute.stream] = new byte[count * attribute.dimension * sizeof(float)];
            }

            public void SetIndexBufferParams(int indexCount, IndexFormat format) =>
                indices = new byte[indexCount * (format == IndexFormat.UInt32 ? 4 : 2)];

            public NativeArray<T> GetVertexData<T>(int stream = 0) where T : struct =>
                new() { Bytes = streams[stream] };

            public NativeArray<T> GetIndexData<T>() where T : struct => new() { Bytes = indices };

            public void SetSubMesh(int index, SubMeshDescriptor desc) => SubMesh = desc;
        }
    }
}

namespace System.Runtime.CompilerServices
{
    /// <summary>Records need this, and netstandard2.1 lacks it.</summary>
    static class IsExternalInit { }
}
