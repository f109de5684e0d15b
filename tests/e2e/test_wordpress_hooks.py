"""Which events the WordPress plugin sends. Only WordPress's hooks are loaded, so each case is quick."""

import json
import subprocess
import tomllib

import pytest

from harness.paths import ROOT
from harness.wordpress import EXAMPLE, PACKAGE

# The database accepts every row and finds none.
PRELUDE = f"""<?php
define('ABSPATH', '{PACKAGE}/');
define('WP_PLUGIN_DIR', '{ROOT}/clients');
define('WPMU_PLUGIN_DIR', WP_PLUGIN_DIR);
require ABSPATH . 'wp-includes/plugin.php';
function wp_normalize_path($path) {{ return $path; }}
class wpdb {{
    public $posts = 'posts', $comments = 'comments';
    function __call($name, $arguments) {{ return ''; }}
}}
[$wpdb, $wp_plugin_paths, $sent] = [new wpdb(), [], []];
add_action('stoker_sent', function ($tags) use (&$sent) {{ array_push($sent, ...$tags); }});
$_SERVER['REQUEST_METHOD'] = 'GET';
"""


def run(request, change, result="$sent"):
    script = f"""{PRELUDE} {request}
        require WP_PLUGIN_DIR . '/wordpress/stoker.php';
        {change}
        do_action('shutdown');
        echo json_encode({result});"""
    done = subprocess.run(["php"], input=script, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, ""), done.stdout
    return json.loads(done.stdout)


@pytest.mark.parametrize("difference, events", [
    ("", []),
    ("$_SERVER['REQUEST_METHOD'] = 'POST';", ["site"]),
    ("$_COOKIE['wordpress_logged_in'] = 'x';", ["site"]),
    ("define('DOING_CRON', true);", ["site"]),
    ("define('WP_ADMIN', true);", ["site"]),
    ("$_GET['_method'] = 'DELETE';", ["site"]),
    ("$_SERVER['HTTP_X_HTTP_METHOD_OVERRIDE'] = 'PUT';", ["site"]),
])
def test_stokers_header_silences_only_a_request_that_stoker_could_send(difference, events):
    request = "$_SERVER['HTTP_X_STOKER'] = '1';" + difference
    assert run(request, "do_action('updated_option', 'blogname');") == events


def test_an_author_with_no_posts_left_takes_their_page_with_them():
    assert run("", "do_action('deleted_user', 7, null);") == ["list/author/7"]


def test_the_sites_own_events_reach_a_page_that_was_flushed_early():
    sent, widest = run("", "do_action('stoker_changed', 'price/42');", r"[$sent, Stoker\WordPress\Tags::ALL]")
    assert "price/42" in sent and set(sent) & set(widest)


def test_activating_the_plugin_reaches_pages_that_have_no_tags():
    view = tomllib.loads((EXAMPLE / "stoker.toml").read_text())["view"]["page"]
    assert set(run("", "do_action('updated_option', 'active_plugins');")) & set(view["depends"])
