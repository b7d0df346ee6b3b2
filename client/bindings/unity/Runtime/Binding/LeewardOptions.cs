namespace Leeward
{
    /// <summary>LwClientOptions, with strings. Null leaves one unset.</summary>
    public sealed class LeewardOptions
    {
        public string Address = LwClientOptions.DefaultAddress;
        public string World, Owner, Token;
        /// <summary>A file from `leeward record`, to play in place of a server.</summary>
        public string Recording;
        public uint MaxTiles = LwClientOptions.Default.MaxTiles;
        public double LeaseS = LwClientOptions.Default.LeaseS;
        public LwSpace Space = LwSpace.Default(LwAxes.Leeward);
        /// <summary>Null: no TLS.</summary>
        public LeewardTls Tls;
        /// <summary>With no TLS, lets the token go in clear beyond loopback.</summary>
        public bool TokenWithoutTls;
    }

    /// <summary>LwTls, with strings: PEM text, and not paths.</summary>
    public sealed class LeewardTls
    {
        public string Ca, Certificate, Key, ServerName;
    }
}
