using System.IO;
using System.Linq;
using System.Text.RegularExpressions;

namespace Leeward.Tests
{
    static class PackageTests
    {
        // Unity cannot write to a package from git, so it ignores whatever has no .meta file.
        public static void EachFileAndFolderHasAMetaFileWithAGuidOfItsOwn()
        {
            ILookup<bool, string> isMeta = Directory
                .GetFileSystemEntries(
                    Programs.Source("client/bindings/unity"), "*", SearchOption.AllDirectories)
                .ToLookup(path => path.EndsWith(".meta"));
            Expect.SameSet(isMeta[true], isMeta[false].Select(path => path + ".meta"));
            var guids = isMeta[true]
                .Select(
                    path => Regex.Match(File.ReadAllText(path), "\nguid: [0-9a-f]{32}\n").Value);
            Expect.Equal(guids.Where(guid => guid != "").Distinct().Count(), isMeta[true].Count());
        }
    }
}
