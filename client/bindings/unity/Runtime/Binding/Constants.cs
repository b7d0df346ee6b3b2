// The constants of leeward.h and scene.h, which say what each means.
using System;

namespace Leeward
{
    /// <summary>The numbers are gRPC's, so a server may send one that is not named here.</summary>
    public enum LwStatus
    {
        Ok = 0,
        InvalidArgument = 3,
        DeadlineExceeded = 4,
        NotFound = 5,
        PermissionDenied = 7,
        ResourceExhausted = 8,
        FailedPrecondition = 9,
        Aborted = 10,
        OutOfRange = 11,
        Internal = 13,
        Unavailable = 14,
        DataLoss = 15,
        Unauthenticated = 16,
    }

    public enum LwAxes { Leeward = 0, Unity = 1, Unreal = 2, Godot = 3 }

    public enum LwState { Connecting = 0, Connected = 1, Reconnecting = 2, Refused = 3 }

    public enum LwWaterMode { Surface = 0, Tiles = 1, None = 2 }

    public enum LwCommandKind
    {
        SetWeather = 1,
        CreateEmitter = 2,
        MoveEmitter = 3,
        RemoveEmitter = 4,
        InjectBoundary = 5,
        SetWaterEmitter = 6,
        RemoveWaterEmitter = 7,
        SetGate = 8,
        SetRain = 9,
        CreateVolume = 10,
        RemoveVolume = 11,
        SetVolumeEmitter = 12,
        RemoveVolumeEmitter = 13,
        Splash = 14,
        MoveSurface = 15,
        CreateDeformable = 16,
        RemoveDeformable = 17,
        MovePin = 18,
        Grab = 19,
        SetSeaLevel = 20,
        AddSolid = 21,
        MoveSolid = 22,
        RemoveSolid = 23,
        DigTerrain = 24,
        LevelTerrain = 25,
    }

    /// <summary>The emitters of the wind, of the water and of volumes.</summary>
    public enum LwEmitter
    {
        Directional = 1,
        Radial = 2,
        Vortex = 3,
        Wake = 4,
        Blast = 5,
        Drain = 6,
        Collider = 7,
        Detail = 8,

        WaterSource = 101,
        WaterCurrent = 102,
        WaterHull = 103,
        WaterPour = 104,
        WaterSplash = 105,

        VolumeLiquid = 201,
        VolumeGas = 202,
        VolumeDrain = 203,
        VolumeImpulse = 204,
        VolumeCollider = 205,
        VolumeMatter = 206,
    }

    public enum LwVolumeKind { Liquid = 1, Gas = 2, Matter = 3 }

    public enum LwMaterial { None = 0, Jelly = 1, Snow = 2, Sand = 3, Mud = 4 }

    public enum LwDeformableKind { Cloth = 1, Rope = 2, Hair = 3, Soft = 4 }

    public enum LwWalls { Floor = 1, Tank = 2, All = 3, None = 4 }

    public enum LwShape { Default = 0, Sphere = 1, Box = 2, Cone = 3, Capsule = 4 }

    public enum LwSource : byte { None = 0, Tiles = 1, Solid = 2, Ambient = 3, Liquid = 4, Gas = 5, Matter = 6 }

    [Flags]
    public enum LwSampleFlags : ushort { Agreed = 1, Stale = 2, Partial = 4 }

    public enum LwWaterKind : byte { None = 0, River = 1, Sea = 2, Liquid = 3 }

    [Flags]
    public enum LwVolumeFlags : uint { Asleep = 1, Slowed = 2, Unconverged = 4, Crowded = 8 }

    public enum LwPartKind
    {
        Sphere = 1,
        Box = 2,
        Capsule = 3,
        Cone = 4,
        Mesh = 5,
        Foil = 6,
        Rotor = 7,
    }

    [Flags]
    public enum LwIgnoreFlags : uint
    {
        Wind = 1,
        River = 2,
        Ripples = 4,
        Volumes = 8,
        Deformables = 16,
    }

    public enum LwLiquidKind { Flip = 1, Pic = 2, Apic = 3, Sph = 4 }

    public enum LwSide
    {
        None = 0,
        LowX = 1,
        HighX = 2,
        LowY = 3,
        HighY = 4,
        LowZ = 5,
        HighZ = 6,
        Start = 7,
        End = 8,
    }
}
