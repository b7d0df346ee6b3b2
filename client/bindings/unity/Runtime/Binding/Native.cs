using System;
using System.Runtime.InteropServices;

namespace Leeward
{
    /// <summary>The functions of leeward.h and scene.h. Nothing in a call is marshalled.</summary>
    public static unsafe class Native
    {
        const string Library = "leeward";
        const CallingConvention Cdecl = CallingConvention.Cdecl;

        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern byte* lw_last_error();

        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern byte* lw_version();

        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern LwStatus lw_client_open(LwClientOptions* options, LwClient* client);

        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern LwStatus lw_client_close(LwClient client);

        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern LwStatus lw_client_wait(LwClient client, double timeoutS);

        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern LwStatus lw_client_set_token(LwClient client, byte* token);

        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern LwStatus lw_client_set_space(LwClient client, LwSpace* space);

        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern LwStatus lw_client_shift_origin(LwClient client, LwPoint shift);

        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern LwStatus lw_client_stats(LwClient client, LwStats* stats);

        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern LwStatus lw_client_times(LwClient client, LwTimes* times);

        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern LwStatus lw_client_playback(LwClient client, LwPlayback* playback);

        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern LwStatus lw_client_seek(LwClient client, double positionS);

        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern LwStatus lw_client_set_looping(LwClient client, byte looping);

        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern LwStatus lw_client_set_interest(LwClient client, LwInterest* interest);

        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern LwStatus lw_client_find_cell(LwClient client, byte* name, int* cell);

        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern LwStatus lw_client_send(LwClient client, LwCommand* commands,
            UIntPtr count, ulong* firstId);

        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern LwStatus lw_client_next_result(LwClient client, LwResult* result);

        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern LwStatus lw_sample_velocity(LwClient client, LwSampleOptions* options,
            LwPoint* points, UIntPtr count, LwVector* velocities, LwSampleInfo* infos);

        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern LwStatus lw_sample_gusty(LwClient client, LwSampleOptions* options,
            LwPoint* points, UIntPtr count, LwVector* velocities, LwSampleInfo* infos);

        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern LwStatus lw_sample_toward(LwClient client, LwSampleOptions* options,
            LwPoint* points, LwVector* directions, UIntPtr count, LwVector* velocities,
            LwSampleInfo* infos);

        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern LwStatus lw_sample_flow(LwClient client, LwSampleOptions* options,
            LwPoint* points, UIntPtr count, LwFlow* flows, LwSampleInfo* infos);

        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern LwStatus lw_sample_cells(LwClient client, LwSampleOptions* options,
            int* cells, UIntPtr count, LwVector* velocities, LwVector* gusty, LwFlow* flows,
            LwSampleInfo* infos);

        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern LwStatus lw_fill_texture(LwClient client, LwSampleOptions* options,
            LwTexture* texture, float* texels, UIntPtr capacity, LwPoint* corner);

        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern LwStatus lw_fill_flow_textures(LwClient client,
            LwSampleOptions* options, LwTexture* texture, float* texels, UIntPtr capacity,
            LwPoint* corner);

        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern LwStatus lw_query_water(LwClient client, LwSampleOptions* options,
            LwPoint* points, UIntPtr count, LwWater* waters, LwFlow* flows);

        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern LwStatus lw_query_shore(LwClient client, LwSampleOptions* options,
            LwPoint* points, UIntPtr count, LwShore* shores);

        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern LwStatus lw_load_hull(LwClient client, LwSampleOptions* options,
            LwHull* hull, LwHullLoad* load);

        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern LwStatus lw_fill_ocean_textures(LwClient client,
            LwSampleOptions* options, LwOcean* ocean, float* texels, UIntPtr capacity);

        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern LwStatus lw_list_volumes(LwClient client, LwVolume* volumes,
            UIntPtr capacity, UIntPtr* count);

        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern LwStatus lw_mesh_liquid(LwClient client, LwSampleOptions* options,
            uint id, LwLiquidMesh* mesh);

        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern LwStatus lw_fill_gas_texture(LwClient client, LwSampleOptions* options,
            uint id, LwVolume* volume, float* texels, float* kelvins, UIntPtr capacity);

        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern LwVector lw_black_body_colour(float kelvin);

        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern LwStatus lw_collider_load(LwClient client, byte* owner, byte* name,
            LwColliderLoad* load);

        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern LwStatus lw_list_surfaces(LwClient client, LwSampleOptions* options,
            LwSurface* surfaces, UIntPtr capacity, UIntPtr* count);

        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern LwStatus lw_fill_surface_texture(LwClient client, uint id, uint side,
            float* texels, UIntPtr capacity);

        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern LwStatus lw_list_deformables(LwClient client,
            LwDeformable* deformables, UIntPtr capacity, UIntPtr* count);

        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern LwStatus lw_mesh_deformable(LwClient client, LwSampleOptions* options,
            uint id, LwDeformableMesh* mesh);

        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern LwStatus lw_pin_load(LwClient client, byte* deformable, byte* pin,
            LwPinLoad* load);

        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern LwStatus lw_set_bodies(LwClient client, LwBody* bodies, UIntPtr count,
            ulong* firstId);

        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern LwStatus lw_remove_body(LwClient client, byte* name, ulong* id);

        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern LwStatus lw_body_load(LwClient client, LwSampleOptions* options,
            byte* owner, byte* name, double stepS, LwBodyLoad* load);

        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern LwStatus lw_list_bodies(LwClient client, LwSampleOptions* options,
            LwBodyInfo* bodies, UIntPtr capacity, UIntPtr* count);

        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern LwStatus lw_list_parts(LwClient client, uint id, LwPart* parts,
            UIntPtr capacity, UIntPtr* count);

        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern LwStatus lw_create_volume(LwClient client, LwVolumeDef* def, ulong* id);

        [DllImport(Library, CallingConvention = Cdecl)]
        public static extern LwStatus lw_create_deformable(LwClient client, LwDeformableDef* def,
            ulong* id);
    }
}
