using Karst.Native;

namespace Karst;

public sealed unsafe partial class KarstClient
{
    /// <summary>Makes an edit of one stroke. The task ends once the edit is saved.</summary>
    public Task<Edit> EditAsync(
        string world, Stroke stroke, EditOptions? options = null,
        CancellationToken cancellationToken = default) =>
        SendEdit(world, [stroke], null, options, cancellationToken);

    /// <summary>Makes up to 1,024 strokes as one edit, all or none.</summary>
    public Task<Edit> EditAsync(
        string world, IReadOnlyList<Stroke> strokes, EditOptions? options = null,
        CancellationToken cancellationToken = default) =>
        SendEdit(world, strokes, null, options, cancellationToken);

    /// <summary>Takes back the edits that a filter chooses, in one more edit.</summary>
    public Task<Edit> UndoAsync(
        string world, EditFilter edits, EditOptions? options = null,
        CancellationToken cancellationToken = default) =>
        SendEdit(world, [], edits ?? throw new ArgumentNullException(nameof(edits)), options,
            cancellationToken);

    /// <summary>Lists a page of a world's edits, the oldest first.</summary>
    public Task<IReadOnlyList<Edit>> GetHistoryAsync(
        string world, HistoryOptions? options = null,
        CancellationToken cancellationToken = default) =>
        Send<IReadOnlyList<Edit>>(arena =>
        {
            options ??= new HistoryOptions();
            karst_get_edits_def* def = arena.One(new karst_get_edits_def
            {
                size = (uint)sizeof(karst_get_edits_def),
                limit = Units.CountIn(options.Limit, nameof(options.Limit)),
                world = arena.Text(world),
                after_revision = options.AfterRevision,
                wait = options.Wait ? 1u : 0,
                only = options.Only is null ? null : options.Only.ToNative(arena, units),
            });
            return (client, id) => C.karst_client_get_edits(client, def, id);
        }, reply => Edit.ListOf(reply->records, reply->record_count, units), cancellationToken);

    /// <summary>
    /// Removes protected boxes by name and then puts others, all or none. It gives all that there
    /// are then, so with neither list it only reads them.
    /// </summary>
    public Task<IReadOnlyList<ProtectedBox>> ProtectAsync(
        string world, IReadOnlyList<ProtectedBox>? put = null, IReadOnlyList<string>? remove = null,
        CancellationToken cancellationToken = default) =>
        Send<IReadOnlyList<ProtectedBox>>(arena =>
        {
            ProtectedBox[] boxes = [.. put ?? []];
            string[] names = [.. remove ?? []];
            karst_protect_def* def = arena.One(new karst_protect_def
            {
                size = (uint)sizeof(karst_protect_def),
                remove_count = (uint)names.Length,
                put_count = (uint)boxes.Length,
                world = arena.Text(world),
                remove = arena.Take<IntPtr>(names.Length),
                put = arena.Take<karst_protected_box>(boxes.Length),
            });
            for (int i = 0; i < names.Length; i++)
                def->remove[i] = (IntPtr)arena.Text(names[i] ?? "");
            for (int i = 0; i < boxes.Length; i++)
            {
                def->put[i].name = arena.Text(boxes[i].Name ?? "");
                def->put[i].region = boxes[i].Region.ToNative(units);
            }
            return (client, id) => C.karst_client_protect(client, def, id);
        }, reply => Read.List(reply->box_count, i => new ProtectedBox(
            Read.Text(reply->boxes[i].name), Region.Of(reply->boxes[i].region, units))),
        cancellationToken);

    private Task<Edit> SendEdit(
        string world, IReadOnlyList<Stroke> strokes, EditFilter? undo, EditOptions? options,
        CancellationToken token) =>
        Send(arena =>
        {
            options ??= new EditOptions();
            int count = strokes.Count;
            karst_edit_def* def = arena.One(new karst_edit_def
            {
                size = (uint)sizeof(karst_edit_def),
                count = (uint)count,
                world = arena.Text(world),
                id = arena.Text(options.Id),
                actor = arena.Text(options.Actor),
                expected_revision = options.ExpectedRevision ?? 0,
                has_expected_revision = options.ExpectedRevision is null ? 0 : 1u,
                dry_run = options.DryRun ? 1u : 0,
                strokes2 = arena.Take<karst_stroke2>(count),
                stroke_size = (nuint)sizeof(karst_stroke2),
                undo = undo is null ? null : undo.ToNative(arena, units),
                detach = options.Detach ? 1u : 0,
            });
            for (int i = 0; i < count; i++)
                def->strokes2[i] = strokes[i].ToNative(units);
            return (client, id) => C.karst_client_edit(client, def, id);
        }, reply => new Edit(reply->records[0], units)
        {
            IsRepeated = reply->repeated != 0,
            Detached = Read.List(reply->detached_count, i => Piece.Of(reply->detached[i], units)),
        }, token);
}
