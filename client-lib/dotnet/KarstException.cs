using Karst.Native;

namespace Karst;

/// <summary>A failure with one of Karst's codes. The message names the cause.</summary>
public sealed class KarstException : Exception
{
    internal unsafe KarstException(ErrorCode code, string? cause)
        : base($"{Read.Text(C.karst_status_code(code))}: "
            + (string.IsNullOrEmpty(cause) ? Read.Text(C.karst_status_text(code)) : cause)
            + (cause?.Contains("voxel") == true ? " (a voxel is 0.25 m)" : ""))
    {
        Code = code;
    }

    /// <summary>The kind of failure.</summary>
    public ErrorCode Code { get; }

    /// <summary>The line of a fault in a layout, from 1. Otherwise it is 0.</summary>
    public int Line { get; private init; }

    /// <summary>The column of a fault in a layout, from 1. Otherwise it is 0.</summary>
    public int Column { get; private init; }

    internal static void Check(ErrorCode status, string? cause = null)
    {
        if (status != ErrorCode.Ok)
            throw new KarstException(status, cause);
    }

    internal static unsafe void Check(ErrorCode status, karst_local_error* error)
    {
        if (status != ErrorCode.Ok)
            throw Of(status, error);
    }

    internal static unsafe KarstException Of(ErrorCode status, karst_local_error* error)
    {
        string place = error->line == 0 ? "" : $"line {error->line}, column {error->column}: ";
        return new KarstException(status, place + Read.Text(error->message))
        {
            Line = (int)error->line,
            Column = (int)error->column,
        };
    }
}
