using System;
using System.Linq;
using System.Reflection;
using System.Runtime.InteropServices;
using Karst;
using static Check;

/// <summary>Looks at the package's own declarations of the C library.</summary>
static class Interop
{
    const BindingFlags Declared = BindingFlags.Public | BindingFlags.NonPublic
        | BindingFlags.Static | BindingFlags.Instance | BindingFlags.DeclaredOnly;

    static readonly Type[] Types = typeof(KarstClient).Assembly.GetTypes();
    static readonly MethodInfo[] Methods = Types.SelectMany(t => t.GetMethods(Declared)).ToArray();
    static readonly MethodInfo[] Imports =
        Methods.Where(m => m.Attributes.HasFlag(MethodAttributes.PinvokeImpl)).ToArray();
    static readonly Type[] Structs = Types.Where(t => t.Name.StartsWith("karst_")).ToArray();

    /// <summary>Prints what test_dotnet.py compares with C.</summary>
    public static void Describe()
    {
        foreach (Type type in Structs)
        {
            Console.WriteLine($"struct {type.Name} {SizeOf(type)}");
            foreach (FieldInfo field in type.GetFields(Declared))
            {
                Console.WriteLine($"field {type.Name}.{field.Name} "
                    + $"{Marshal.OffsetOf(type, field.Name)} {SizeOf(field.FieldType)}");
            }
        }
        foreach (Type type in Types.Where(t => t.IsEnum))
        {
            foreach (FieldInfo member in type.GetFields().Where(f => f.IsLiteral))
                Console.WriteLine($"enum {type.Name}.{member.Name} {member.GetRawConstantValue()}");
        }
        foreach (FieldInfo constant in Imports[0].DeclaringType.GetFields())
            Console.WriteLine($"constant {constant.Name} {constant.GetRawConstantValue()}");
        foreach (MethodInfo import in Imports)
        {
            Console.WriteLine(
                $"function {import.Name} {string.Join(" ", Signature(import).Select(SizeOf))}");
        }
    }

    public static void IsFitForAheadOfTime()
    {
        MethodInfo[] callbacks = Methods.Where(m => m.GetCustomAttributes(false)
            .Any(a => a.GetType().Name == "MonoPInvokeCallbackAttribute")).ToArray();
        foreach (MethodInfo method in Imports.Concat(callbacks))
            That(method.IsStatic && Signature(method).All(IsPlain), $"{method.Name} is plain");
        foreach (Type type in Structs)
            That(IsPlain(type), $"{type.Name} is plain");
        // Each delegate that C calls is kept in a static field, and leads to a marked method.
        Type[] kinds = Types.Where(t => t.IsDefined(typeof(UnmanagedFunctionPointerAttribute)))
            .ToArray();
        FieldInfo[] kept = Types.SelectMany(t => t.GetFields(Declared))
            .Where(f => kinds.Contains(f.FieldType)).ToArray();
        That(Imports.Length > 40 && kinds.Length > 0, "the declarations were found");
        Equal(kept.Length, kinds.Length);
        foreach (FieldInfo field in kept)
            That(callbacks.Contains(((Delegate)field.GetValue(null)).Method), $"{field} is marked");
    }

    static Type[] Signature(MethodInfo method) =>
        method.GetParameters().Select(p => p.ParameterType).Prepend(method.ReturnType).ToArray();

    static bool IsPlain(Type type) =>
        type.IsPointer || type.IsEnum || type == typeof(void)
        || (type.IsPrimitive
            ? type != typeof(bool) && type != typeof(char)
            : type.IsValueType && type.GetFields(Declared).All(f => f.IsStatic || IsPlain(f.FieldType)));

    static int SizeOf(Type type) =>
        type == typeof(void) ? 0
        : type.IsPointer ? IntPtr.Size
        : Marshal.SizeOf(type.IsEnum ? Enum.GetUnderlyingType(type) : type);
}
