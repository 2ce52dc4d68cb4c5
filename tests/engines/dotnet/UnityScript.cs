using System;
using System.Linq;
using System.Reflection;
using UnityEngine;
using static Check;

/// <summary>Plays the manual's KarstTerrain, which test_dotnet.py saves beside this file.</summary>
static class UnityScript
{
    public static void Run()
    {
        var terrain = new KarstTerrain { material = new Material(), distance = 40 };
        void Send(string message) => typeof(KarstTerrain)
            .GetMethod(message, BindingFlags.Instance | BindingFlags.NonPublic).Invoke(terrain, null);
        void PlayUntil(Func<bool> condition, string what) => Until(() =>
        {
            Send("Update");
            return condition();
        }, what);

        Camera.main.transform.forward = new Vector3(0, 0, 1);
        Send("Start");
        PlayUntil(() => Colliders().Any(c => c.sharedMesh.Normals[0].Y > 0.5), "there is ground");
        MeshCollider before = Colliders().First(c => c.sharedMesh.Normals[0].Y > 0.5);
        Vector3 origin = before.transform.position;
        System.Numerics.Vector3 vertex = before.sharedMesh.Positions[0];
        terrain.Dig(new Vector3(origin.x + vertex.X, origin.y + vertex.Y, origin.z + vertex.Z));
        bool IsDug(MeshCollider collider) => collider.transform.position.Equals(origin)
            && !collider.sharedMesh.Positions.Contains(vertex);
        PlayUntil(() => Colliders().Any(IsDug), "the dig shows");
        That(before.gameObject.IsDestroyed && before.sharedMesh.IsDestroyed, "the old tile is gone");
        Send("OnDestroy");
    }

    static MeshCollider[] Colliders() =>
        GameObject.Components.OfType<MeshCollider>().Where(c => !c.gameObject.IsDestroyed).ToArray();
}
