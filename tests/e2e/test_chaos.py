"""A short chaos run, with one fault of each kind; and proof that its checker can fail."""

from chaos.checker import check
from chaos.cluster import Cluster
from chaos.faults import DECK
from chaos.run import run


def test_edits_under_faults_leave_every_key_right_and_the_checker_sees_a_wrong_one(directory):
    with Cluster() as cluster:
        cluster.start(directory)
        result = run(cluster, edits=500, faults=len(set(DECK)), seed=1)

        assert result.problems == [], cluster.site.log()[-6000:]
        assert (result.edits, set(result.faults)) == (500, set(map(str, DECK)))
        assert 0 < result.events < result.edits

        cluster.site.stop()  # Or it would refill the missing key.
        (post,), = cluster.db.execute("SELECT MIN(id) FROM wiki_posts")
        cluster.db.execute("UPDATE wiki_posts SET title = 'No event' WHERE id = ?", post)
        for cache in cluster.caches:
            cache.command("delete blog:total")
        cluster.caches[1].set("blog:post:99999", b"Deleted long ago")
        (slug,), = cluster.db.execute("SELECT slug FROM wiki_posts WHERE id = ?", post)
        next(cluster.public.glob("blog/*/1/index.html.gz")).rename(cluster.public / "blog/old.gz")
        cluster.db.execute("UPDATE pieces SET value = 'Old' WHERE cache_key = 'blog:author:1'")
        cluster.db.execute("UPDATE pieces SET value = NULL WHERE cache_key = 'blog:author:2'")
        cluster.db.execute("INSERT INTO pieces VALUES ('blog:slugs:1:999', 'A surplus page', 0, 0)")

        problems = check(cluster.db, cluster.stores)
        assert len({(problem.store, problem.kind) for problem in problems}) == 9
        found = {(problem.kind, problem.key) for problem in problems}
        assert found >= {("stale", f"wiki:post:{post}"), ("missing", "blog:total"),
                         ("left over", "blog:post:99999"), ("stale", f"/wiki/{slug}"),
                         ("left over", "/blog/old.gz"), ("stale", "blog:author:1"),
                         ("missing", "blog:author:2"), ("left over", "blog:slugs:1:999")}
