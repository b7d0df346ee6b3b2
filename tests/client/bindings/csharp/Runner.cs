using System;
using System.Linq;
using System.Reflection;

namespace Leeward.Tests
{
    /// <summary>Runs each public static method of the class that is named, as a test.</summary>
    static class Runner
    {
        static int Main(string[] arguments)
        {
            Type suite = Type.GetType($"Leeward.Tests.{arguments.FirstOrDefault()}Tests");
            if (suite == null)
            {
                Console.Error.WriteLine("name a suite, such as Client for the class ClientTests");
                return 2;
            }
            MethodInfo[] tests = suite.GetMethods(BindingFlags.Public | BindingFlags.Static);
            return tests.Length > 0 && tests.Count(Passes) == tests.Length ? 0 : 1;
        }

        static bool Passes(MethodInfo test)
        {
            try
            {
                test.Invoke(null, null);
                Console.WriteLine($"passed {test.Name}");
                return true;
            }
            catch (TargetInvocationException error)
            {
                Console.WriteLine($"FAILED {test.Name}: {error.InnerException}");
                return false;
            }
        }
    }
}
