// The numbers are those of the C headers, which tests/engines/test_dotnet.py checks.
namespace Karst;

/// <summary>Why something failed. Numbers from 100 arise in your own process.</summary>
public enum ErrorCode
{
    /// <summary>Nothing failed.</summary>
    Ok = 0,
    /// <summary>A value is missing or malformed.</summary>
    BadRequest = 1,
    /// <summary>The place is outside the world.</summary>
    OutOfRange = 2,
    /// <summary>There is no such world.</summary>
    NoWorld = 3,
    /// <summary>A different world has that name.</summary>
    WorldExists = 4,
    /// <summary>The layout, preset or recipe is not valid.</summary>
    BadLayout = 5,
    /// <summary>The peer does not follow the protocol.</summary>
    BadFrame = 6,
    /// <summary>The input is larger than the limit.</summary>
    TooLarge = 7,
    /// <summary>The version is not supported.</summary>
    Version = 8,
    /// <summary>A limit was reached; try again later.</summary>
    Limit = 9,
    /// <summary>The request was cancelled.</summary>
    Cancelled = 10,
    /// <summary>A file could not be read or written.</summary>
    Storage = 11,
    /// <summary>The server is shutting down or not ready.</summary>
    Unavailable = 12,
    /// <summary>There is not enough memory.</summary>
    NoMemory = 13,
    /// <summary>The route, message or feature is not known.</summary>
    Unsupported = 14,
    /// <summary>Something that should not fail has failed.</summary>
    Internal = 15,
    /// <summary>The world is not at the expected revision.</summary>
    Conflict = 16,
    /// <summary>An edit with other strokes has that id.</summary>
    IdReused = 17,
    /// <summary>The copy does not match the original.</summary>
    Diverged = 18,
    /// <summary>The token is missing, invalid or expired.</summary>
    Unauthorized = 19,
    /// <summary>The token does not allow this.</summary>
    Forbidden = 20,
    /// <summary>An asset that the layout names is missing.</summary>
    NoAsset = 21,
    /// <summary>The tile's bytes are damaged.</summary>
    BadTile = 100,
    /// <summary>The connection could not be made, or was lost.</summary>
    Connection = 101,
    /// <summary>No answer came in time.</summary>
    Timeout = 102,
}

/// <summary>An engine's axes, units and winding. A voxel is 25 cm.</summary>
public enum Convention
{
    /// <summary>Karst's own (x, y, z), right-handed with z up, in voxels.</summary>
    Karst = 0,
    /// <summary>It is (x, z, -y) in metres.</summary>
    Gltf = 1,
    /// <summary>It is (x, z, -y) in metres, with Godot's winding.</summary>
    Godot = 2,
    /// <summary>It is (x, z, y) in metres.</summary>
    Unity = 3,
    /// <summary>It is (x, -y, z) in centimetres.</summary>
    Unreal = 4,
}

/// <summary>What a tile holds.</summary>
public enum TileState
{
    /// <summary>The tile did not arrive.</summary>
    Unknown = 0,
    /// <summary>It has no ground, but may have water.</summary>
    Air = 1,
    /// <summary>It is all rock, so its mesh has only skirts.</summary>
    Solid = 2,
    /// <summary>The surface passes through it.</summary>
    Surface = 3,
}

/// <summary>The form in which a tile travels.</summary>
public enum TileProduct
{
    /// <summary>Ground for <see cref="TileDecoder.DecodeMesh"/>.</summary>
    Packed = 1,
    /// <summary>Samples for <see cref="TileDecoder.DecodeDensity"/>.</summary>
    Density = 3,
    /// <summary>Samples for <see cref="TileDecoder.DecodeMaterials"/>.</summary>
    Materials = 4,
    /// <summary>Ground with its props or water.</summary>
    Bundle = 6,
}

/// <summary>What comes with a tile.</summary>
[Flags]
public enum TileOptions
{
    /// <summary>Only the ground.</summary>
    None = 0,
    /// <summary>Its props. A stream has <see cref="StreamOptions.PropLods"/> instead.</summary>
    Props = 1,
    /// <summary>The surface of its water.</summary>
    Water = 2,
    /// <summary>The ground takes half the bytes, with normals worked out by the decoder.</summary>
    Lean = 4,
}

/// <summary>How soon tiles are made.</summary>
public enum TilePriority
{
    /// <summary>They take their turn.</summary>
    Normal = 0,
    /// <summary>They overtake the rest.</summary>
    Urgent = 1,
    /// <summary>They are made only when nothing else waits.</summary>
    Background = 2,
}

/// <summary>A set of a tile's faces, by Karst's axes in every convention.</summary>
[Flags]
public enum Faces
{
    /// <summary>No face.</summary>
    None = 0,
    /// <summary>The face toward -x.</summary>
    XLow = 1,
    /// <summary>The face toward +x.</summary>
    XHigh = 2,
    /// <summary>The face toward -y.</summary>
    YLow = 4,
    /// <summary>The face toward +y.</summary>
    YHigh = 8,
    /// <summary>The bottom.</summary>
    ZLow = 16,
    /// <summary>The top.</summary>
    ZHigh = 32,
    /// <summary>All six.</summary>
    All = 63,
}

/// <summary>What a decoder does to a mesh.</summary>
[Flags]
public enum MeshFinish
{
    /// <summary>Nothing.</summary>
    None = 0,
    /// <summary>Skirts are shaded as the surface beside them, so they do not show.</summary>
    Seamless = 1,
    /// <summary>Each vertex gets four materials and their weights.</summary>
    Blend = 2,
    /// <summary>Skirts meet each other vertex to vertex.</summary>
    Closed = 4,
    /// <summary>All of these.</summary>
    All = 7,
}

/// <summary>What a stroke does.</summary>
public enum StrokeOp
{
    /// <summary>It removes the shape.</summary>
    Dig = 1,
    /// <summary>It adds the shape.</summary>
    Fill = 2,
    /// <summary>It moves the surface out, most in the middle.</summary>
    Sculpt = 3,
    /// <summary>It changes the material.</summary>
    Paint = 4,
    /// <summary>It brings back the generated ground.</summary>
    Restore = 5,
    /// <summary>It evens out bumps and hollows.</summary>
    Smooth = 6,
    /// <summary>It moves the surface toward a plane through the centre.</summary>
    Flatten = 7,
    /// <summary>It removes the props in the shape.</summary>
    Clear = 8,
}

/// <summary>Where a stroke acts.</summary>
public enum StrokeShape
{
    /// <summary>It has a centre and a radius.</summary>
    Sphere = 1,
    /// <summary>It has a centre, a size and turns.</summary>
    Box = 2,
    /// <summary>It has two ends and a radius.</summary>
    Capsule = 3,
    /// <summary>It has a centre, a radius, a height and turns.</summary>
    Cylinder = 4,
    /// <summary>It is a cylinder with another radius at its top.</summary>
    Cone = 5,
}

/// <summary>What a query asks. A capsule is upright, and placed by its foot.</summary>
public enum QueryKind
{
    /// <summary>It hits if the position is in rock.</summary>
    Point = 1,
    /// <summary>It hits the first surface along the direction.</summary>
    Ray = 2,
    /// <summary>It hits if the capsule is in rock. Its distance is how deep.</summary>
    Overlap = 3,
    /// <summary>It moves the capsule along the direction until it touches.</summary>
    Sweep = 4,
    /// <summary>It hits a near place where the capsule stands clear, supported and dry.</summary>
    Spawn = 5,
    /// <summary>It hits if the capsule can walk to the end.</summary>
    Path = 6,
}

/// <summary>How the search for a path ended.</summary>
public enum PathOutcome
{
    /// <summary>There was no search.</summary>
    None = 0,
    /// <summary>There is a way.</summary>
    Found = 1,
    /// <summary>There is none within the distance.</summary>
    NoWay = 2,
    /// <summary>The capsule cannot stand near the position.</summary>
    BadStart = 3,
    /// <summary>The capsule cannot stand near the end.</summary>
    BadEnd = 4,
    /// <summary>The search outgrew its limits, so there may be a way.</summary>
    GaveUp = 5,
}

/// <summary>What an asset holds.</summary>
public enum AssetKind
{
    /// <summary>A height map or a mask.</summary>
    Image = 1,
    /// <summary>The shape of a stamp.</summary>
    Mesh = 2,
    /// <summary>A list of places for a stamp.</summary>
    Places = 3,
}

/// <summary>What a stream reports. Skip the types that you do not know.</summary>
public enum StreamEventType
{
    /// <summary>The world was opened. This comes on each connection.</summary>
    Opened = 1,
    /// <summary>Tiles have changed. Apply drops, adds and then skirts in one frame.</summary>
    Batch = 2,
    /// <summary>A camera or anchors were not taken. The last good ones stand.</summary>
    Refused = 3,
    /// <summary>The connection or the view failed. The stream will try again.</summary>
    Lost = 4,
}

/// <summary>How much an entry of a local runtime's log matters.</summary>
public enum RuntimeLogLevel
{
    /// <summary>Something failed.</summary>
    Error = 1,
    /// <summary>Something may need attention.</summary>
    Warning = 2,
    /// <summary>An ordinary event.</summary>
    Info = 3,
    /// <summary>A detail.</summary>
    Debug = 4,
}

/// <summary>What a client reports to its thread.</summary>
internal enum EventType
{
    Connected = 1,
    Disconnected = 2,
    Tile = 3,
    Done = 4,
}
