using System.IO;
using UnrealBuildTool;

public class Leeward : ModuleRules
{
    public Leeward(ReadOnlyTargetRules Target) : base(Target)
    {
        PCHUsage = PCHUsageMode.UseExplicitOrSharedPCHs;
        CppStandard = CppStandardVersion.Cpp20;
        PublicDependencyModuleNames.AddRange(
            new[] { "Core", "CoreUObject", "DeveloperSettings", "Engine" });
        PrivateDependencyModuleNames.AddRange(new[] { "RenderCore", "RHI" });

        string Prefix = Path.Combine(PluginDirectory, "ThirdParty", Target.Platform.ToString());
        bool bWindows = Target.Platform == UnrealTargetPlatform.Win64;
        string Library = Path.Combine(Prefix,
            bWindows ? "bin/leeward.dll"
            : Target.Platform == UnrealTargetPlatform.Mac ? "lib/libleeward.1.dylib"
            : "lib/libleeward.so.1");
        if (!File.Exists(Library))
        {
            throw new BuildException(
                "{0} is missing; install libleeward with the prefix {1}", Library, Prefix);
        }

        PublicSystemIncludePaths.Add(Path.Combine(Prefix, "include"));
        if (bWindows)
        {
            PublicAdditionalLibraries.Add(Path.Combine(Prefix, "lib/leeward.lib"));
            RuntimeDependencies.Add("$(BinaryOutputDir)/leeward.dll", Library);
        }
        else
        {
            PublicAdditionalLibraries.Add(Library.Replace(".so.1", ".so"));
            RuntimeDependencies.Add(Library);
        }
    }
}
