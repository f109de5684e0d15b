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

        found = {(problem.kind, problem.key) for problem in check(cluster.db, cluster.stores)}
        assert found >= {("stale", f"wiki:post:{post}"), ("missing", "blog:total"),
                         ("left over", "blog:post:99999")}
