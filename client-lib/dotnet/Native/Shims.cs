// Compilers look for these two types by name, and netstandard2.1 has neither.
namespace System.Runtime.CompilerServices
{
    /// <summary>Records need this.</summary>
    internal static class IsExternalInit;
}

namespace AOT
{
    /// <summary>IL2CPP and Mono compile an entry for C ahead of time for such a method.</summary>
    [AttributeUsage(AttributeTargets.Method)]
    internal sealed class MonoPInvokeCallbackAttribute(Type type) : Attribute
    {
        public Type Type => type;
    }
}
