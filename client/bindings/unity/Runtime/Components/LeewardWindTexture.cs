using UnityEngine;

namespace Leeward
{
    /// <summary>
    /// The wind around this object, for every shader. Sample _LeewardWind at
    /// (position - _LeewardWindCorner.xyz) / _LeewardWindCorner.w.
    /// </summary>
    [AddComponentMenu("Leeward/Wind Texture")]
    public sealed class LeewardWindTexture : LeewardBehaviour
    {
        const int LongestSide = 256;
        static readonly int TextureId = Shader.PropertyToID("_LeewardWind");
        static readonly int CornerId = Shader.PropertyToID("_LeewardWindCorner");

        [Tooltip("Texels along each side. It is read when the component is enabled.")]
        [Range(1, LongestSide)] public int side = 16;
        public float spacingM = 4;
        public bool gusty = true;

        LwTexture layout;
        float[] texels;

        public Texture3D Texture { get; private set; }

        void OnEnable()
        {
            if (side < 1 || side > LongestSide)
            {
                Refuse($"side is {side}; give 1 to {LongestSide}");
                return;
            }
            layout = LwTexture.Default;
            layout.Width = layout.Height = layout.Depth = (uint)side;
            texels = new float[4 * side * side * side];
            Texture = new Texture3D(side, side, side, TextureFormat.RGBAFloat, false)
            {
                wrapMode = TextureWrapMode.Clamp,
            };
            Upload(transform.position);
            Shader.SetGlobalTexture(TextureId, Texture);
        }

        void OnDisable()
        {
            if (Texture != null) Destroy(Texture);
            Texture = null;
        }

        void LateUpdate()
        {
            LeewardClient client = LeewardConnection.Client;
            if (client == null) return;
            layout.Centre = transform.position.ToPoint();
            layout.Spacing = spacingM;
            layout.Gusty = gusty;
            if (Succeeded(client.FillTexture(layout, texels, out LwPoint corner)))
                Upload(corner.ToUnity());
        }

        void Upload(Vector3 corner)
        {
            Texture.SetPixelData(texels, 0);
            Texture.Apply(false);
            Shader.SetGlobalVector(
                CornerId, new Vector4(corner.x, corner.y, corner.z, spacingM * layout.Width));
        }
    }
}
