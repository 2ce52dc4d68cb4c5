"""Several nodes on one PostgreSQL: what each sees of the others, and of a database that fails."""

import random
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psycopg2
import pytest
from clustering import frozen, new_database, sql
from digging import any_stroke, edit, edit_all, head, history, removed, stroke, try_edit
from harness import ANY_PORTS, BUILD, cube, karst_json, pb, run, wait_until
from storing import fork

DEAF = "ALTER TABLE heads DISABLE TRIGGER announce"


@pytest.fixture
def url(postgres):
    return new_database(postgres)


@pytest.fixture
def node(start, url):
    return lambda name, *flags: start("--database", url, *flags, data=name)


def checkpoint(server):
    """A node writes its checkpoints as it stops."""
    server.hang_up()
    server.stop()


def test_nodes_that_start_together_make_one_database(node):
    with ThreadPoolExecutor() as pool:
        servers = list(pool.map(node, "abc"))
    assert len({server.json("GET", "/v1/worlds/demo")["id"] for server in servers}) == 1
    assert not (servers[0].data / "worlds.db").exists()


def test_a_view_on_one_node_shows_a_dig_on_another(node):
    here, there = node("a").link(), node("b").link()
    anchors = pb.Anchors(anchors=[pb.Anchor(radius=8)])
    there.send(open_view=pb.OpenView(world="demo", anchors=anchors, event_radius=64))
    shown = {}

    def follow(until):
        while not until(reply := there.receive()):
            shown[reply.tile.lod, reply.tile.x, reply.tile.y, reply.tile.z] = reply.tile.hash
        return reply.batch

    follow(lambda reply: reply.batch.ready)
    shown.clear()
    record = edit(here, "demo", stroke((9, 9, -9)), actor="ana")
    assert list(follow(lambda reply: reply.batch.revision == 1).edits) == [record]
    assert shown and list(shown.values()) == here.hashes("demo", list(shown))


def test_a_node_follows_only_the_worlds_that_it_serves(node):
    here, other = node("a").link(), node("b", "--idle-worlds", 0)
    here.create("elsewhere", preset="noise")
    there = other.link()
    for revision in range(3):
        there.send(get_edits=pb.GetEdits(world="demo", after_revision=revision, wait=True))
        there.call(ping=pb.Ping())
        edit(here, "elsewhere", stroke((revision, 0, 0)))
        assert [edit(here, "demo", stroke((revision, 0, 0)))] == list(there.receive().edits.edits)
    assert (other.metric("edits_followed_total"), other.metric("worlds")) == (3, 2)
    assert head(there, "elsewhere") == head(here, "elsewhere")
    wait_until(lambda: other.metric("worlds_loaded") == 0)


def test_long_edits_of_several_worlds_are_replayed_in_turns(node):
    """Each takes many slices to bake, as it is followed and as an early fork is loaded."""
    here, there = node("a").link(), node("b")
    long_edit = [stroke((5 * (n % 16), 5 * (n // 16), -20), 6) for n in range(256)]
    for name in "xy":
        here.create(name, preset="noise")
        head(there.link(), name)
    records = {name: edit(here, name, *long_edit) for name in "xy"}
    for name in "xy":
        edit(here, name, stroke((0, 0, 40), op=pb.OP_FILL))
    wait_until(lambda: there.metric("edits_followed_total") == 4)
    fork(here, "saved", "x")  # This writes a checkpoint, which an earlier fork cannot share.
    assert fork(there.link(), "early", "x", revision=1).digest == records["x"].digest
    assert all(head(there.link(), name) == head(here, name) for name in "xy")
    assert there.metric("store_errors_total") == there.metric("world_reloads_total") == 0


def test_two_nodes_that_dig_one_spot_are_paid_once(node, start):
    links = [node(name).link() for name in "ab"]
    strokes = [stroke((12 * i, 0, -40)) for i in range(100)]
    with ThreadPoolExecutor() as pool:
        both = list(pool.map(lambda link: [edit(link, "demo", each) for each in strokes], links))
    alone = edit_all(start(data="alone").link(), "demo", strokes)
    assert [removed(a) + removed(b) for a, b in zip(*both)] == [removed(each) for each in alone]
    assert sorted(each.revision for each in both[0] + both[1]) == list(range(1, 201))


def test_nodes_that_edit_many_worlds_do_not_wait_for_each_other(node):
    servers, worlds = [node(name) for name in "abc"], ["u", "v", "w", "x"]
    for world in worlds:
        servers[0].link().create(world, preset="noise")

    def dig(number):
        link, chance = servers[number].link(), random.Random(number)
        for world in chance.sample(worlds * 40, 160):
            link.send(edit=pb.Edit(world=world, strokes=[stroke((0, 0, 0), 1)]))
        return [link.receive().error.message for _ in range(160)]

    with ThreadPoolExecutor() as pool:
        assert {message for each in pool.map(dig, range(3)) for message in each} == {""}
    assert [len(history(servers[0].link(), world, 120)) for world in worlds] == [120] * 4


def test_a_node_that_has_heard_nothing_still_answers_rightly(node, url):
    here, other = node("a").link(), node("b")
    there = other.link()
    sql(url, DEAF)
    here.create("new", preset="noise")
    assert there.hashes("new", cube(1))
    first = edit(here, "new", stroke((0, 0, 0), 9), id="once")
    assert try_edit(there, "new", stroke((0, 0, 0), 9), id="once").edited.repeated
    assert edit(there, "new", stroke((30, 0, 0)), expected_revision=1).revision == 2
    assert here.tiles("new", cube(1), min_revision=2)[0].revision == 2
    third = edit(here, "new", stroke((9, 9, 9)))
    assert other.http("GET", "/v1/worlds/new/tiles/0/0/0/0.tile?min_revision=3").headers[
        "Karst-Revision"] == "3"
    resumed = pb.GetEdits(world="new", after_revision=4,
                          chain=edit(here, "new", *first.strokes).chain)
    assert there.call(get_edits=resumed).edits.revision == third.revision + 1
    assert there.call(create_world=pb.CreateWorld(name="new")).error.code == pb.ERROR_WORLD_EXISTS
    assert other.http("GET", "/v1/worlds/new?min_revision=5").status == 503
    here.call(delete_world=pb.DeleteWorld(name="new"))
    assert try_edit(there, "new", stroke((0, 0, 0))).error.code == pb.ERROR_NO_WORLD
    wait_until(lambda: other.metric("worlds") == 1)


def test_a_node_that_has_not_heard_of_a_new_world_serves_it_by_its_id(node, url):
    here, there = node("a"), node("b")
    old = here.json("PUT", "/v1/worlds/w?seed=1", status=201)["id"]
    assert there.json("GET", f"/v1/worlds/w?world_id={old}")["seed"] == "1"
    sql(url, DEAF)
    here.http("DELETE", "/v1/worlds/w")
    new = here.json("PUT", "/v1/worlds/w?seed=2", status=201)["id"]
    assert there.json("GET", f"/v1/worlds/w?world_id={new}")["seed"] == "2"
    assert there.http("GET", f"/v1/worlds/w?world_id={old}").status == 409


@pytest.mark.parametrize("has_old_parts", [True, False])
def test_a_node_that_falls_behind_a_checkpoint_catches_up(node, url, has_old_parts):
    chance = random.Random(1)
    writer = node("a")
    edit_all(writer.link(), "demo", [any_stroke(chance) for _ in range(30)])
    checkpoint(writer)
    behind = node("b")
    assert head(behind.link(), "demo")[0] == 30
    with frozen(behind.process.pid):
        writer = node("a")
        last = edit_all(writer.link(), "demo", [any_stroke(chance) for _ in range(30)])[-1]
        right = writer.link().hashes("demo", cube(4))
        checkpoint(writer)
        sql(url, f"DELETE FROM old_parts WHERE {not has_old_parts}")
    link = behind.link()
    assert [tile.hash for tile in link.tiles("demo", cube(4), min_revision=60)] == right
    assert behind.metric("world_reloads_total") == (not has_old_parts)
    assert behind.metric("store_errors_total") == 0
    assert edit(link, "demo", stroke((0, 0, 0))).revision == last.revision + 1
    checkpoint(behind)
    assert "sound at revision 61" in run(BUILD / "karstd", "check", "--database", url).stdout


def test_old_parts_go_once_they_are_a_minute_old(node, url):
    checkpoint(node("a"))
    sql(url, "INSERT INTO old_parts SELECT n, '', '', now() + (n - 50000) * interval '1 hour' "
             "FROM generate_series(1, 50003) AS n WHERE n <> 50000")
    node("a")
    wait_until(lambda: sql(url, "SELECT count(*) FROM old_parts") == [(3,)])


def test_tables_that_were_small_are_still_read_by_their_indexes(node, url):
    def scans():
        """A backend reports its counts as it ends."""
        wait_until(lambda: not sql(url, "SELECT FROM pg_stat_activity WHERE pid <> "
                                        "pg_backend_pid() AND datname = current_catalog"))
        return sql(url, "SELECT sum(seq_scan) FROM pg_stat_user_tables "
                        "WHERE relname IN ('edits', 'parts', 'old_parts')")

    def dig_and_stop():
        server = node("a")
        edit(server.link(), "demo", stroke((9, 9, -9)))
        checkpoint(server)

    dig_and_stop()
    sql(url, "ANALYZE")
    before = scans()
    dig_and_stop()
    assert scans() == before


def test_a_restored_database_is_followed_back(node, url):
    server = node("a")
    link = server.link()
    kept = edit(link, "demo", stroke((9, 9, -9)))
    then = link.hashes("demo", cube(2))
    lost = edit(link, "demo", stroke((-9, -9, -9)))
    with frozen(server.process.pid):
        sql(url, "DELETE FROM edits WHERE revision = 2; UPDATE heads SET revision = 1; SELECT "
                 "pg_terminate_backend(pid) FROM pg_stat_activity WHERE application_name = "
                 "'karstd' AND datname = current_database()")
        other = node("b").link()
        anew = edit(other, "demo", stroke((0, 0, 900)))
    wait_until(lambda: server.metric("world_reloads_total") == 1)
    assert history(link, "demo") == [kept, anew] and link.hashes("demo", cube(2)) == then
    resumed = pb.GetEdits(world="demo", after_revision=2, chain=lost.chain)
    assert link.call(get_edits=resumed).error.code == pb.ERROR_DIVERGED


def test_without_its_database_a_node_serves_what_it_holds_and_recovers(node, postgres):
    first = node("a")
    near, far = [(0, 0, 0, -1)], [(0, 90, 0, -1)]
    edit(first.link(), "demo", stroke((9, 9, -9)), stroke((90 * 32 + 9, 9, -9)))
    right = first.link().hashes("demo", near + far)
    checkpoint(first)
    server = node("b", "--memory-cache-mb", 0, "--disk-cache-mb", 0)
    link = server.link()
    assert link.hashes("demo", near) == right[:1]
    postgres.stop()
    try:
        wait_until(lambda: server.metric("database_away") == 1)
        assert link.hashes("demo", near + [(0, -9999, 0, 0)])[:1] == right[:1]
        for error in (link.tiles("demo", far)[0].error,
                      try_edit(link, "demo", stroke((0, 0, 0)), id="again").error,
                      link.call(open_world=pb.OpenWorld(name="unheard-of")).error,
                      link.call(get_edits=pb.GetEdits(world="demo", after_revision=2)).error,
                      link.call(create_world=pb.CreateWorld(name="new")).error):
            assert (error.code, error.retry_after_ms) == (pb.ERROR_UNAVAILABLE, 1000)
        response = server.http("GET", "/v1/worlds/demo/tiles/0/90/0/-1.tile")
        assert (response.status, response.headers["Retry-After"]) == (503, "1")
        assert server.http("GET", "/readyz").status == 200
    finally:
        postgres.start()
    wait_until(lambda: server.metric("database_away") == 0)
    assert link.hashes("demo", far) == right[1:]
    assert edit(link, "demo", stroke((0, 0, 0)), id="again").revision == 2


def test_a_database_that_hangs_is_given_up_and_the_retry_applies_once(node, url):
    link = node("a", "--database-seconds", 2).link()
    # This waits for the node's first tidying, in which a frozen backend would keep its locks.
    assert link.call(open_world=pb.OpenWorld(name="none")).error.code == pb.ERROR_NO_WORLD
    backends = sql(url, "SELECT pid FROM pg_stat_activity WHERE application_name = 'karstd' AND "
                        "datname = current_database()")
    with frozen(*(pid for (pid,) in backends)):
        # It succeeds if the node's own housekeeping has met the hang first, and has reconnected.
        first = try_edit(link, "demo", stroke((0, 0, 0)), id="a")
        assert first.HasField("edited") or first.error.code == pb.ERROR_UNAVAILABLE
        wait_until(lambda: try_edit(link, "demo", stroke((0, 0, 0)), id="a").HasField("edited"))
    assert head(link, "demo")[0] == 1


def test_a_commit_whose_answer_is_lost_is_found_again(node, url):
    server = node("a", "--database-seconds", 2)
    link = server.link()
    sql(url, "CREATE FUNCTION slow() RETURNS trigger LANGUAGE plpgsql "
             "SET client_connection_check_interval = 0 AS "  # Or PostgreSQL may give up too.
             "'BEGIN PERFORM pg_sleep(2.5); RETURN NULL; END'; CREATE CONSTRAINT TRIGGER slow "
             "AFTER INSERT ON edits INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION slow()")
    assert try_edit(link, "demo", stroke((0, 0, -9)), id="a").error.code == pb.ERROR_UNAVAILABLE
    wait_until(lambda: server.metric("edits_followed_total") == 1)
    again = try_edit(link, "demo", stroke((0, 0, -9)), id="a").edited
    assert again.repeated and removed(again.record) > 0


def test_a_checkpoint_that_is_cut_off_is_no_storage_error(node, url):
    server = node("a", "--edit-cache-mb", 1)
    link = server.link()
    sql(url, "CREATE SEQUENCE tries; CREATE FUNCTION cut() RETURNS trigger LANGUAGE plpgsql AS $$ "
             "BEGIN IF nextval('tries') = 1 THEN PERFORM pg_terminate_backend(pg_backend_pid()); "
             "END IF; RETURN NULL; END $$; "
             "CREATE TRIGGER cut AFTER INSERT ON parts EXECUTE FUNCTION cut()")
    edit(link, "demo", stroke((0, 0, -60), 56))
    wait_until(lambda: sql(url, "SELECT is_called FROM tries") == [(True,)])
    wait_until(lambda: try_edit(link, "demo", stroke((0, 90, -9)), id="a").HasField("edited"))
    assert server.metric("store_errors_total") == 0


def test_a_node_that_hangs_with_a_lock_loses_it(node, url):
    hung, other = node("a", "--database-seconds", 2), node("b").link()
    with closing(psycopg2.connect(url)) as holder:
        holder.cursor().execute("SELECT FROM heads FOR UPDATE")
        hung.link().send(edit=pb.Edit(world="demo", strokes=[stroke((0, 0, 0))]))
        wait_until(lambda: sql(url, "SELECT FROM pg_locks WHERE NOT granted"))
        with frozen(hung.process.pid):
            holder.rollback()
            wait_until(lambda: not sql(url, "SELECT FROM pg_locks WHERE NOT granted"))
            assert edit(other, "demo", stroke((9, 0, 0))).revision == 1
    assert hung.links[0].receive().error.code == pb.ERROR_UNAVAILABLE


def test_a_temporary_world_outlives_other_nodes_starts_but_not_its_own_node(node, url):
    owner = node("a")
    owner.link().create("preview", temporary=True)
    wait_until(lambda: sql(url, "SELECT FROM nodes"))
    other = node("b")
    assert other.metric("worlds") == 2
    wait_until(lambda: len(sql(url, "SELECT FROM nodes")) == 2)
    owner.kill()
    other.stop()
    sql(url, "UPDATE nodes SET seen = seen - interval '1 day' "
             "WHERE node IN (SELECT owner FROM worlds)")
    other = node("b")
    wait_until(lambda: other.metric("worlds") == 1)


def test_a_world_moves_from_sqlite_to_postgres(node, start, tmp_path):
    source, target, chance = start(), node("a"), random.Random(2)
    edit_all(source.link(), "demo", [any_stroke(chance) for _ in range(40)])
    karst_json("world", "export", "demo", tmp_path / "demo.karst", "--server", source.address)
    karst_json("world", "import", tmp_path / "demo.karst", "moved", "--server", target.address)
    there = node("b").link()
    assert history(there, "moved") == history(source.link(), "demo")
    assert there.hashes("moved", cube(4)) == source.link().hashes("demo", cube(4))


def test_an_unusable_database_is_named_without_its_password(postgres, url, node, tmp_path):
    node("a").stop()
    sql(url, "UPDATE karst_format SET version = 99")
    foreign = new_database(postgres)
    sql(foreign, "CREATE TABLE edits(theirs int)")
    for given, words in [(url, "run a newer karstd"), (foreign, '"edits" already exists'),
                         (postgres.url("absent"), '"absent" does not exist'),
                         ("postgres://u:hunter2@[::1", "must be a URL"),
                         ("postgres://u:p@hunter2@127.0.0.1:1/x", "must be a URL"),
                         ("postgres://u:p/hunter2@127.0.0.1:1/x", "must be a URL")]:
        given = given.replace("karst@", "karst:hunter2@")
        result = run(BUILD / "karstd", "--data", tmp_path / "x", *ANY_PORTS, "--database", given)
        assert result.returncode != 0 and words in result.stderr and "hunter2" not in result.stderr
    assert sql(foreign, "SELECT to_regclass('worlds')") == [(None,)]
    for mistake in [f"--databse={given}"], [given], ["check", "a", given]:
        assert "hunter2" not in run(BUILD / "karstd", *mistake).stderr
